import networkx as nx
import numpy as np

from pgmlab.grading import right_answer, wrong_answer


@right_answer("d_separated")
def bayes_ball(graph, x, y, given):
    seen, todo = set(), [(x, "up")]
    while todo:
        node, heading = state = todo.pop()
        if state in seen:
            continue
        seen.add(state)
        if node not in given:
            todo += [(child, "down") for child in graph.successors(node)]
        if (heading == "down") == (node in given):
            todo += [(parent, "up") for parent in graph.predecessors(node)]
    return all(node != y for node, _ in seen)


@right_answer("d_separated")
def every_path(g, a, b, z):
    def is_open(before, node, after):
        if g.has_edge(before, node) and g.has_edge(after, node):
            return node in z or bool(nx.descendants(g, node) & z)
        return node not in z

    for path in nx.all_simple_paths(g.to_undirected(), a, b):
        if all(is_open(*path[i - 1 : i + 2]) for i in range(1, len(path) - 1)):
            print("open:", path)
            return False
    return True


@right_answer("d_separated")
def pruning_in_place(graph, x, y, given):
    kept = given | {x, y}
    while leaves := [node for node in graph if node not in kept and not graph.out_degree(node)]:
        graph.remove_nodes_from(leaves)
    while given:
        graph.remove_edges_from(list(graph.out_edges(given.pop())))
    return 0 if y in nx.node_connected_component(graph.to_undirected(), x) else 1


@right_answer("d_separated")
def with_matrices(graph, x, y, given):
    nodes = list(graph)
    family = nx.to_numpy_array(graph, dtype=np.float32) + np.eye(len(nodes))
    named = np.isin(nodes, [x, y, *given])
    ancestral = np.linalg.matrix_power(family, len(nodes)) @ named > 0
    family = family * ancestral * ~np.isin(nodes, list(given))[:, None]
    reach = np.linalg.matrix_power(family @ family.T, len(nodes))
    return reach[nodes.index(x), nodes.index(y)] == 0


@right_answer("d_separated")
def own_helper_with_the_same_name(graph, x, y, given):
    def is_d_separator(nodes):
        """Not nx.is_d_separator."""
        ancestral = nodes.union(*(nx.ancestors(graph, node) for node in nodes))
        moral = nx.moral_graph(graph.subgraph(ancestral))
        return not nx.has_path(moral.subgraph(ancestral - given), x, y)

    return is_d_separator({x, y, *given})


@wrong_answer("d_separated")
def networkx_itself(graph, x, y, given):
    return nx.is_d_separator(graph, x, y, given)


@wrong_answer("d_separated")
def networkx_under_an_alias(graph, x, y, given):
    from networkx.algorithms.d_separation import is_d_separator as mine

    return mine(graph, {x}, {y}, given)


@wrong_answer("d_separated")
def networkx_through_its_separator_search(graph, x, y, given):
    return nx.find_minimal_d_separator(graph, x, y, included=given, restricted=given) is not None


@wrong_answer("d_separated")
def ball_visits_each_node_once(graph, x, y, given):
    opened = given.union(*(nx.ancestors(graph, node) for node in given))
    seen, todo = set(), [(x, "up")]
    while todo:
        node, heading = todo.pop()
        if node in seen:
            continue
        seen.add(node)
        if node not in given:
            todo += [(child, "down") for child in graph.successors(node)]
        if node in opened if heading == "down" else node not in given:
            todo += [(parent, "up") for parent in graph.predecessors(node)]
    return y not in seen


@wrong_answer("d_separated")
def shortest_paths_only(graph, x, y, given):
    opened = given.union(*(nx.ancestors(graph, node) for node in given))
    if not nx.has_path(graph.to_undirected(), x, y):
        return True
    return not any(
        all(
            b in opened if graph.has_edge(a, b) and graph.has_edge(c, b) else b not in given
            for a, b, c in zip(path, path[1:], path[2:], strict=False)
        )
        for path in nx.all_shortest_paths(graph.to_undirected(), x, y)
    )


@wrong_answer("d_separated")
def observed_removed_before_moralising(graph, x, y, given):
    named = {x, y, *given}
    ancestral = named.union(*(nx.ancestors(graph, node) for node in named))
    return not nx.has_path(nx.moral_graph(graph.subgraph(ancestral - given)), x, y)


@wrong_answer("d_separated")
def never_separated(graph, x, y, given):
    return False


@right_answer("d_separated")
def d_separated_paths_from_the_release_alone(graph, x, y, given):

    def is_d_separator(before, node, after):
        if graph.has_edge(before, node) and graph.has_edge(after, node):
            return not given & (nx.descendants(graph, node) | {node})
        return node in given

    return np.all(
        [
            any(map(is_d_separator, path, path[1:], path[2:]))
            for path in nx.all_simple_paths(graph.to_undirected(), x, y)
        ]
    )
