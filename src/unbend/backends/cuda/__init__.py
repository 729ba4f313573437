"""GPU twins of the primitives that `cpu` documents, on CuPy's arrays and numba-cuda's kernels.

A thread takes one item, usually a row, writes only that item's results, and adds up in a fixed
order. No thread waits for another, and no float is added atomically, so a run repeats exactly.
"""
