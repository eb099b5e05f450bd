"""From torch to one ONNX file, and back."""
