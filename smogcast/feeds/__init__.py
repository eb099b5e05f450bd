"""The live services. Provider names, units, codes and time zones stop here."""
