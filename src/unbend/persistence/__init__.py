"""Model files: `values` turns a model into JSON and arrays, and `archive` stores those."""
