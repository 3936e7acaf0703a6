//! The operators against their definitions, written on plain sets, and against their laws.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use theta_core::Budget;
use theta_evidence::algebra::{Tuple, Value, View};

/// Pairs of a name and a value. The parts of a record have its name before theirs.
type Row = BTreeSet<(String, String)>;
type Edge = (Row, Row, Row);
type Sets = (BTreeSet<Row>, BTreeSet<Edge>);

fn within(prefix: &str, row: &Row) -> Row {
    row.iter().map(|(name, value)| (format!("{prefix}.{name}"), value.clone())).collect()
}

fn row(tuple: &Tuple) -> Row {
    let flat = |(name, value): (&Arc<str>, &Value)| match value {
        Value::Record(record) => within(name, &row(record)),
        _ => [(name.to_string(), value.to_string())].into(),
    };
    tuple.iter().flat_map(flat).collect()
}

fn only(row: &Row, names: &[&str]) -> Row {
    row.iter().filter(|(name, _)| names.contains(&name.as_str())).cloned().collect()
}

fn sets(view: &View) -> Sets {
    let edges = view.edges().map(|edge| (row(view.node(edge.from)), row(&edge.labels), row(view.node(edge.to))));
    let sets: Sets = (view.nodes().map(row).collect(), edges.collect());
    assert_eq!((sets.0.len(), sets.1.len()), (view.nodes().len(), view.edges().len()), "a set has an element twice");
    sets
}

fn between(nodes: BTreeSet<Row>, edges: impl IntoIterator<Item = Edge>) -> Sets {
    let edges = edges.into_iter().filter(|edge| nodes.contains(&edge.0) && nodes.contains(&edge.2)).collect();
    (nodes, edges)
}

fn image((nodes, edges): &Sets, node: impl Fn(&Row) -> Row, label: impl Fn(&Row) -> Row) -> Sets {
    let edges = edges.iter().map(|(from, labels, to)| (node(from), label(labels), node(to)));
    (nodes.iter().map(&node).collect(), edges.filter(|edge| !edge.1.is_empty()).collect())
}

fn product(left: &Sets, right: &Sets) -> Sets {
    let pair = |left: &Row, right: &Row| &within("left", left) | &within("right", right);
    let moves = |(nodes, edges): &Sets| -> Vec<Edge> {
        edges.iter().cloned().chain(nodes.iter().map(|node| (node.clone(), Row::new(), node.clone()))).collect()
    };
    let (mut product, rights) = (Sets::default(), moves(right));
    for (l, r) in moves(left).iter().flat_map(|l| rights.iter().map(move |r| (l, r))) {
        product.0.insert(pair(&l.0, &r.0));
        product.1.extend(
            (left.1.contains(l) || right.1.contains(r)).then(|| (pair(&l.0, &r.0), pair(&l.1, &r.1), pair(&l.2, &r.2))),
        );
    }
    product
}

fn random_view(random: &mut Rng) -> View {
    let tuple = |random: &mut Rng, mut names: [&str; 2], size: usize| -> Tuple {
        random.shuffle(&mut names);
        names.into_iter().take(size).map(|name| (name, random.usize(..2 + usize::from(name == "x")).into())).collect()
    };
    let mut view: View = (0..random.usize(1..7)).map(|_| tuple(random, ["x", "y"], 2)).collect();
    for _ in 0..random.usize(..12) {
        let ([from, to], size) = ([(); 2].map(|()| random.usize(..view.nodes().len())), random.usize(1..3));
        view.add_edge(from, tuple(random, ["a", "b"], size), to);
    }
    view
}

fn for_random_views(test: impl Fn(&View, &View, &View)) {
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        test(&random_view(&mut random), &random_view(&mut random), &random_view(&mut random));
    }
}

fn is_zero(name: &'static str) -> impl Fn(&Tuple) -> bool {
    move |tuple| tuple.get(name) == Some(&Value::Integer(0))
}

#[test]
fn the_basic_operators_are_those_of_table_1() {
    for_random_views(|g, h, _| {
        let ((v1, e1), (v2, e2)) = (sets(g), sets(h));
        assert_eq!(sets(&g.union(h)), (&v1 | &v2, &e1 | &e2));
        assert_eq!(sets(&g.intersection(h)), (&v1 & &v2, &e1 & &e2));
        assert_eq!(sets(&g.node_difference(h)), between(&v1 - &v2, e1.clone()));
        assert_eq!(sets(&g.edge_difference(h)), (v1.clone(), &e1 - &e2));
        let has_zero = |row: &Row, name: &str| row.contains(&(name.into(), "0".into()));
        let (nodes, edges) = (v1.iter().filter(|v| has_zero(v, "y")), e1.iter().filter(|e| has_zero(&e.1, "a")));
        let selected = g.select(is_zero("y"), |_, labels, _| is_zero("a")(labels));
        assert_eq!(sets(&selected), between(nodes.cloned().collect(), edges.cloned()));
        let projected = image(&sets(g), |node| only(node, &["x"]), |labels| only(labels, &["a"]));
        assert_eq!(sets(&g.project(&["x".into()], &["a".into()])), projected);
        assert_eq!(sets(&g.product(h).unwrap()), product(&sets(g), &sets(h)));
    });
}

#[test]
fn a_join_is_a_projection_of_a_selection_of_the_product() {
    for_random_views(|g, h, _| {
        let value = |row: &Row, name: String| row.iter().find(|field| field.0 == name).map(|field| field.1.clone());
        let agrees = |row: &Row, name| value(row, format!("left.{name}")) == value(row, format!("right.{name}"));
        let once = |row: &Row, name: &str| -> Row {
            let kept = row.iter().filter(|field| field.0 != format!("right.{name}"));
            kept.map(|(each, value)| (each.replace(&format!("left.{name}"), name), value.clone())).collect()
        };
        let (mut nodes, mut edges) = product(&sets(g), &sets(h));
        nodes.retain(|node| agrees(node, "x"));
        edges.retain(|edge| agrees(&edge.1, "a"));
        let expected = image(&between(nodes, edges), |node| once(node, "x"), |labels| once(labels, "a"));
        assert_eq!(sets(&g.join(h, &["x".into()], &["a".into()]).unwrap()), expected);
    });
}

#[test]
fn extension_mapping_grouping_and_pick_follow_their_definitions() {
    for_random_views(|g, _, _| {
        let copy =
            |tuple: &Tuple, name| tuple.get(name).map(|value| ("z", value.clone())).into_iter().collect::<Tuple>();
        let copied =
            |row: &Row, name| only(row, &[name]).into_iter().map(|(_, value)| ("z".into(), value)).collect::<Row>();
        let extended = g.extend(|node| copy(node, "x"), |_, labels, _| copy(labels, "a"));
        assert_eq!(sets(&extended), image(&sets(g), |v| v | &copied(v, "x"), |e| e | &copied(e, "a")));
        let mapped = g.map(|node| copy(node, "x"), |_, labels, _| copy(labels, "a"));
        assert_eq!(mapped, extended.project(&["z".into()], &["z".into()]));

        let (x, all) = (["x".into()], ["a".into(), "b".into()]);
        let grouped = g.group(|node| node.project(&x));
        assert_eq!(grouped.project(&x, &all), g.project(&x, &all));
        for group in grouped.nodes() {
            let members = g.select(|node| node.get("x") == group.get("x"), |_, _, _| true);
            assert_eq!(group.get("count"), Some(&members.nodes().len().into()));
            assert_eq!(group.get("members"), Some(&Value::Graph(members.into())));
        }
        assert_eq!(grouped.members(), g.select(|_| true, |from, _, to| from.get("x") == to.get("x")));

        let weights: BTreeSet<Row> = sets(g).0.iter().map(|node| only(node, &["x"])).collect();
        for (best, expected) in [(Ordering::Less, weights.first()), (Ordering::Greater, weights.last())] {
            let picked = g.pick(best, |node| node.get("x").cloned());
            assert_eq!(
                picked.nodes().map(|node| only(&row(node), &["x"])).collect::<Vec<_>>(),
                [expected.unwrap().clone()]
            );
            assert!(g.index_of(picked.node(0)).is_some());
        }
    });
}

#[test]
fn the_laws_hold() {
    for_random_views(|g, h, k| {
        assert_eq!(g.union(h), h.union(g));
        assert_eq!(g.union(h).union(k), g.union(&h.union(k)));
        assert_eq!(g.intersection(&h.union(k)), g.intersection(h).union(&g.intersection(k)));
        assert_eq!(&g.union(&g.intersection(h)), g);
        assert_eq!(g.node_difference(&h.union(k)), g.node_difference(h).intersection(&g.node_difference(k)));
        assert_eq!(&g.edge_difference(h).union(&g.intersection(h)), g);
        assert_ne!(&g.node_difference(g), g);
        let select = |view: &View, name| view.select(is_zero(name), |_, _, _| true);
        assert_eq!(select(&g.union(h), "x"), select(g, "x").union(&select(h, "x")));
        assert_eq!(select(&select(g, "x"), "y"), select(&select(g, "y"), "x"));
        assert_eq!(select(&g.product(h).unwrap(), "left.x"), select(g, "x").product(h).unwrap());
        let project = |view: &View| view.project(&["x".into()], &["a".into()]);
        assert_eq!(project(&g.union(h)), project(g).union(&project(h)));
        assert_eq!(project(&select(g, "x")), select(&project(g), "x"));
    });
}

#[test]
fn paths_are_those_that_brute_force_finds() {
    for_random_views(|g, _, _| {
        let (edges, [from, to]) = (sets(g).1, [0, g.nodes().len() - 1].map(|index| g.node(index).clone()));
        // Each path with its last node, growing by every edge to a node that it does not have.
        let (mut all, mut done) = (vec![(row(&from), (BTreeSet::from([row(&from)]), BTreeSet::new()))], 0);
        while let Some((last, (nodes, taken))) = all.get(done).cloned() {
            for edge in edges.iter().filter(|edge| edge.0 == last && !nodes.contains(&edge.2)) {
                all.push((edge.2.clone(), (&nodes | &[edge.2.clone()].into(), &taken | &[edge.clone()].into())));
            }
            done += 1;
        }
        let expected: BTreeSet<Sets> =
            all.iter().filter(|path| path.0 == row(&to)).map(|path| path.1.clone()).collect();
        let [from, to] = [from, to].map(|node| View::from_iter([node]));
        let paths = g.paths(&from, &to, &Budget::unlimited()).unwrap();
        let found = paths.nodes().map(|path| sets(&View::from_iter([path.clone()]).members()));
        assert_eq!(found.collect::<BTreeSet<_>>(), expected);
        assert_eq!(sets(&g.reachable(&from)), between(all.into_iter().map(|path| path.0).collect(), edges));

        let (least, shortest) = (expected.iter().map(|path| path.1.len()).min(), g.shortest_path(&from, &to));
        assert_eq!(g.distances(&from).pop().unwrap(), least);
        assert_eq!(shortest.nodes().next().and_then(|path| path.get("length")), least.map(Value::from).as_ref());
        assert!(shortest.nodes().all(|path| paths.index_of(path).is_some()));
    });
}
