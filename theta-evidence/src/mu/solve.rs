//! Solves the game one strongly connected part of the formula at a time, each by Zielonka's algorithm (1998).
//!
//! In an alternation-free formula each part has one kind of fixpoint, so the whole takes linear time. Attractors
//! grow breadth first, which keeps the paths in the evidence short.

use theta_core::{Budget, Result};

use super::game::{Game, Lists, NONE};

/// A player is `true` for the prover.
pub(super) struct Solution {
    pub winners: Vec<bool>,
    /// The winner's move, at the vertices where it is the winner's turn.
    pub choices: Vec<u32>,
}

struct Solver<'a> {
    game: &'a Game<'a>,
    budget: &'a Budget,
    solution: Solution,
    /// By subformula. It is even for a greatest fixpoint, higher for an outer one, and 0 for other operators.
    priorities: Vec<u32>,
    /// For a vertex whose winner is not final, how many moves are not known to lose. Else 0.
    open: Vec<u32>,
    is_in_subgame: Vec<bool>,
    /// While an attractor grows: how many moves still escape it, or `NONE` if they have not been counted.
    escapes: Vec<u32>,
}

pub(super) fn solve(game: &Game, budget: &Budget) -> Result<Solution> {
    let (formula, count) = (game.formula, game.vertices.len());
    let (parts, part_of) = formula.parts();
    let (mut priorities, mut highest) = (vec![0; formula.nodes.len()], vec![1; parts]);
    for node in (0..formula.nodes.len()).rev() {
        if let Some(is_greatest) = formula.is_greatest(node as u32) {
            let priority = &mut highest[part_of[node] as usize];
            *priority += u32::from((*priority % 2 == 0) != is_greatest);
            priorities[node] = *priority;
        }
    }
    let vertices = 0..count as u32;
    let members = Lists::group(parts, vertices.clone().map(|v| (part_of[game.vertices[v as usize].1 as usize], v)));
    let mut solver = Solver {
        game,
        budget,
        solution: Solution {
            winners: game.is_provers_turn.iter().map(|turn| !turn).collect(),
            choices: vec![NONE; count],
        },
        priorities,
        open: vertices.clone().map(|vertex| game.successors.of(vertex).len() as u32).collect(),
        is_in_subgame: vec![false; count],
        escapes: vec![NONE; count],
    };
    solver.settle(vertices.filter(|&vertex| game.successors.of(vertex).is_empty()).collect());
    for part in 0..parts as u32 {
        let rest: Vec<u32> = members.of(part).iter().copied().filter(|&v| solver.open[v as usize] > 0).collect();
        solver.include(&rest, true);
        solver.zielonka(rest.clone())?;
        solver.include(&rest, false);
        solver.settle(rest);
    }
    Ok(solver.solution)
}

impl Solver<'_> {
    fn include(&mut self, vertices: &[u32], is_in: bool) {
        vertices.iter().for_each(|&vertex| self.is_in_subgame[vertex as usize] = is_in);
    }

    /// Makes the winners of some vertices final, and those of all vertices that this decides.
    fn settle(&mut self, mut queue: Vec<u32>) {
        queue.iter().for_each(|&vertex| self.open[vertex as usize] = 0);
        let mut done = 0;
        while let Some(&vertex) = queue.get(done) {
            let winner = self.solution.winners[vertex as usize];
            for &before in self.game.predecessors.of(vertex) {
                let index = before as usize;
                if self.open[index] > 0 {
                    self.open[index] =
                        if self.game.is_provers_turn[index] == winner { 0 } else { self.open[index] - 1 };
                    if self.open[index] == 0 {
                        (self.solution.winners[index], self.solution.choices[index]) = (winner, vertex);
                        queue.push(before);
                    }
                }
            }
            done += 1;
        }
    }

    /// Takes out of the subgame, and gives to a player, the vertices from which that player can force a visit to `found`.
    fn attract(&mut self, player: bool, mut found: Vec<u32>) -> Vec<u32> {
        let (game, mut counted, mut done) = (self.game, found.clone(), 0);
        found.iter().for_each(|&vertex| self.escapes[vertex as usize] = 0);
        while let Some(&vertex) = found.get(done) {
            for &before in game.predecessors.of(vertex).iter().filter(|&&before| self.is_in_subgame[before as usize]) {
                let escapes = &mut self.escapes[before as usize];
                if *escapes == NONE {
                    let moves = game.successors.of(before).iter().filter(|&&next| self.is_in_subgame[next as usize]);
                    *escapes = if game.is_provers_turn[before as usize] == player { 1 } else { moves.count() as u32 };
                    counted.push(before);
                }
                if *escapes == 1 {
                    self.solution.choices[before as usize] = vertex;
                    found.push(before);
                }
                *escapes = escapes.saturating_sub(1);
            }
            self.solution.winners[vertex as usize] = player;
            done += 1;
        }
        counted.iter().for_each(|&vertex| self.escapes[vertex as usize] = NONE);
        self.include(&found, false);
        found
    }

    /// Solves the subgame, whose vertices these are, and in which every vertex has a move.
    fn zielonka(&mut self, mut vertices: Vec<u32>) -> Result<()> {
        let (game, mut decided) = (self.game, Vec::new());
        loop {
            self.budget.check()?;
            let priority = |vertex: u32| self.priorities[game.vertices[vertex as usize].1 as usize];
            let Some(top) = vertices.iter().map(|&vertex| priority(vertex)).max() else { break };
            let highest: Vec<u32> = vertices.iter().copied().filter(|&vertex| priority(vertex) == top).collect();
            // These are fixpoints, which have one move.
            highest.iter().for_each(|&vertex| self.solution.choices[vertex as usize] = game.successors.of(vertex)[0]);
            let player = top % 2 == 0;
            let attracted = self.attract(player, highest);
            let mut rest: Vec<u32> = vertices.iter().copied().filter(|&v| self.is_in_subgame[v as usize]).collect();
            self.zielonka(rest.clone())?;
            self.include(&attracted, true);
            rest.retain(|&vertex| self.solution.winners[vertex as usize] != player);
            if rest.is_empty() {
                break;
            }
            decided.extend(self.attract(!player, rest));
            vertices.retain(|&vertex| self.is_in_subgame[vertex as usize]);
        }
        self.include(&decided, true);
        Ok(())
    }
}
