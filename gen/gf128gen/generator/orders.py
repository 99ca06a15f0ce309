def replay_orders(nodes, isa):
    return nodes
