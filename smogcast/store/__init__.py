"""The daemon's memory: measurements, weather and notes in one SQLite file in the state folder."""

from smogcast.store.database import BACKUP_NAME, STORE_NAME, DamagedStoreError, Notes
from smogcast.store.measurements import NEVER, Store

__all__ = ["BACKUP_NAME", "NEVER", "STORE_NAME", "DamagedStoreError", "Notes", "Store"]
