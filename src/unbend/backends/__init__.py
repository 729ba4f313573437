"""The compiled primitives, one package a device."""
