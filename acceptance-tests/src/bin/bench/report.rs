//! Prints a comparison as a Markdown table.

use std::time::Duration;

use crate::measure::{Measurement, PHASES};

const NONE: &str = "-";
const KIB: f64 = 1024.0;

pub struct Row {
    pub name: &'static str,
    pub measurement: Measurement,
}

/// `floors` show what no provider can beat.
pub fn print(title: &str, ours: &Row, peer: Option<&Row>, floors: &[Row]) {
    let headings = PHASES.map(|(name, _)| name).into_iter().chain([
        "requests",
        "provider",
        "CLI",
        "state",
        "provider CPU",
        "CLI CPU",
    ]);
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

pub fn seconds(time: Duration) -> String {
    if time.is_zero() { NONE.into() } else { format!("{:.2} s", time.as_secs_f64()) }
}

/// The middle one of `times`, in milliseconds.
pub fn median(mut times: Vec<Duration>) -> String {
    times.sort();
    times.get(times.len() / 2).map_or(NONE.into(), |time| format!("{} ms", time.as_millis()))
}

fn figures(Row { name, measurement }: &Row) -> Vec<String> {
    let Measurement { phases, state } = measurement;
    let size =
        |bytes: Option<u64>, unit, scale| bytes.map_or(NONE.into(), |it| format!("{:.1} {unit}", it as f64 / scale));
    let requests = phases.map(|phase| phase.requests.to_string()).join(" / ");
    let memory = measurement.memory().map(|peak| size(peak, "MiB", KIB * KIB));
    let cpu = [phases.map(|it| it.provider), phases.map(|it| it.cli)];
    let cpu = cpu.map(|usages| usages.map(|it| format!("{:.2}", it.cpu.as_secs_f64())).join(" / "));
    let cells = [name.to_string()].into_iter().chain(phases.map(|it| seconds(it.time))).chain([requests]);
    cells.chain(memory).chain([size(*state, "KiB", KIB)]).chain(cpu).collect()
}

fn ratios(peer: &Row, ours: &Row) -> Vec<String> {
    let amounts = |measurement: Measurement| {
        let (Measurement { phases, state }, [provider, cli]) = (measurement, measurement.memory());
        let requests = phases.iter().map(|phase| phase.requests as u64).sum();
        let times = phases.map(|phase| Some(phase.time.as_secs_f64()));
        times.into_iter().chain([Some(requests), provider, cli, state, None, None].map(|it| it.map(|it| it as f64)))
    };
    let pairs = amounts(peer.measurement).zip(amounts(ours.measurement));
    let ratios =
        pairs.map(|(peer, ours)| peer.zip(ours).map_or(NONE.into(), |(peer, ours)| format!("{:.1}x", peer / ours)));
    [format!("{} / {}", peer.name, ours.name)].into_iter().chain(ratios).collect()
}
