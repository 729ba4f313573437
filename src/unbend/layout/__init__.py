"""From a graph to a map: initialisation, optimisers and out-of-sample embedding."""
