"""Evidence about data and maps: dimension, neighbourhood, scores, comparisons and groups."""
