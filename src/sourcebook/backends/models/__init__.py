"""Encoders on ONNX Runtime, and the chat client."""
