//! Prints a comparison as a Markdown table.

use crate::measure::{Measurement, PHASES};

const NONE: &str = "-";
const KIB: f64 = 1024.0;

pub struct Row {
    pub name: &'static str,
    pub measurement: Measurement,
}

/// `floors` show what no provider can beat.
pub fn print(title: &str, ours: &Row, peer: Option<&Row>, floors: &[Row]) {
    let headings = PHASES.map(|(name, _)| name).into_iter().chain(["requests", "provider", "CLI", "state"]);
    let mut table = vec![[""].into_iter().chain(headings).map(String::from).collect()];
    table.extend([ours].into_iter().chain(peer).chain(floors).map(figures));
    table.extend(peer.map(|peer| ratios(peer, ours)));
    print_table(title, table);
}

/// The first row has the headings.
pub fn print_table(title: &str, mut table: Vec<Vec<String>>) {
    let width = |column: usize| table.iter().map(|row: &Vec<String>| row[column].len()).max().unwrap_or_default();
    let widths: Vec<_> = (0..table[0].len()).map(width).collect();
    table.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    println!("\n### {title}\n");
    for row in table {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:<width$}")).collect();
        println!("| {} |", cells.join(" | "));
    }
}

fn figures(Row { name, measurement: Measurement { phases, memory, state } }: &Row) -> Vec<String> {
    let size =
        |bytes: Option<u64>, unit, scale| bytes.map_or(NONE.into(), |it| format!("{:.1} {unit}", it as f64 / scale));
    let times =
        phases.map(|it| if it.time.is_zero() { NONE.into() } else { format!("{:.2} s", it.time.as_secs_f64()) });
    let requests = phases.map(|phase| phase.requests.to_string()).join(" / ");
    let sizes = [size(memory.provider, "MiB", KIB * KIB), size(memory.cli, "MiB", KIB * KIB), size(*state, "KiB", KIB)];
    [name.to_string()].into_iter().chain(times).chain([requests]).chain(sizes).collect()
}

fn ratios(peer: &Row, ours: &Row) -> Vec<String> {
    let amounts = |Measurement { phases, memory, state }: Measurement| {
        let requests = phases.iter().map(|phase| phase.requests as u64).sum();
        let times = phases.map(|phase| Some(phase.time.as_secs_f64()));
        times.into_iter().chain([Some(requests), memory.provider, memory.cli, state].map(|it| it.map(|it| it as f64)))
    };
    let pairs = amounts(peer.measurement).zip(amounts(ours.measurement));
    let ratios =
        pairs.map(|(peer, ours)| peer.zip(ours).map_or(NONE.into(), |(peer, ours)| format!("{:.1}x", peer / ours)));
    [format!("{} / {}", peer.name, ours.name)].into_iter().chain(ratios).collect()
}
