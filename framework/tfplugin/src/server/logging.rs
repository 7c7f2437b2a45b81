//! Log lines in the form that the CLI reads from stderr and shows under `TF_LOG`.

use std::fmt::Debug;
use std::io::Write;

use serde_json::{Map, Value as Json};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;

pub fn install(logged_crates: &[&str]) {
    let setting =
        ["TF_LOG_PROVIDER", "TF_LOG"].iter().find_map(|name| std::env::var(name).ok().filter(|s| !s.is_empty()));
    // The CLIs take any word that names no level, such as `json`, for trace.
    let Some(level) = setting.map(|word| word.parse().unwrap_or(LevelFilter::TRACE)) else { return };
    let own = Targets::new().with_targets(logged_crates.iter().chain(&["tfplugin"]).map(|name| (*name, level)));
    let _ = tracing_subscriber::registry().with(JsonLines.with_filter(own)).try_init();
}

struct JsonLines;

impl<S: Subscriber> Layer<S> for JsonLines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut line = Line(Map::new());
        event.record(&mut line);
        line.0.insert("@level".into(), event.metadata().level().as_str().to_lowercase().into());
        // With any other number of fractional digits, the CLI passes the line on unparsed.
        line.0.insert("@timestamp".into(), format!("{:.6}", jiff::Timestamp::now()).into());
        let _ = std::io::stderr().write_all(format!("{}\n", Json::Object(line.0)).as_bytes());
    }
}

struct Line(Map<String, Json>);

impl Visit for Line {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        let name = if field.name() == "message" { "@message" } else { field.name() };
        self.0.insert(name.into(), value.into());
    }
}
