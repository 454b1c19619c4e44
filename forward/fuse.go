package forward

import "github.com/fastforward/fastforward/dot"

// fuse rewrites nodes in place so that they compute the output in fewer steps.
// A node that is fused into a later one is left behind without uses.
func fuse[T dot.Float](nodes []node[T], output int) {
	uses := countUses(nodes, output)
	for i, n := range nodes {
		if uses[i] == 0 || n.kind != applyNode || n.group != n.width {
			continue
		}
		if dense := nodes[n.operands[0]]; dense.kind == denseNode && dense.activation == Identity && uses[n.operands[0]] == 1 {
			dense.activation = n.activation
			nodes[i] = dense
		}
	}
}
