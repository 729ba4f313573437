"""The primitives that both devices have. Each runs where its arrays lie."""

from unbend.backends import twinned
from unbend.backends.cpu import (
    bandwidths,
    graphs,
    hops,
    kohonen,
    placement,
    products,
    sampled_layout,
    tree_layout,
    winners,
)
from unbend.backends.cpu import scan as scanning

pack_panels = twinned("scan")(scanning.pack_panels)
scan = twinned("scan")(scanning.scan)
decaying_weights = twinned("bandwidths")(bandwidths.decaying_weights)
symmetrize = twinned("graphs")(graphs.symmetrize)
label_pieces = twinned("graphs")(graphs.label_pieces)
count_hops = twinned("hops")(hops.count_hops)
SampledLayout = twinned("sampled_layout")(sampled_layout.SampledLayout)
TreeLayout = twinned("tree_layout")(tree_layout.TreeLayout)
densest_point = twinned("placement")(placement.densest_point)
dot_rows = twinned("products")(products.dot_rows)
nearest_codes = twinned("kohonen")(winners.nearest_codes)
add_to_cells = twinned("kohonen")(kohonen.add_to_cells)
