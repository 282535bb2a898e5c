//! Files as people write them, and their mistakes.

use ipcscope_query::{MAX_RULES, Rules};
use ipcscope_verdict::Source;

use crate::world::{Fact, Run, Setup, file};

fn run() -> Run {
    let put = Fact::put(1001, 0, 1);
    Run::new(&[put, put.got(1151)], &Setup::default())
}

#[test]
fn every_spelling_gives_the_same_result() {
    let run = run();
    let verdicts = |text: &str| {
        let outcomes =
            run.check_with(text, |_, _| {}).unwrap_or_else(|it| panic!("{}", it.drawn()));
        Vec::from_iter(outcomes.into_iter().map(|it| (it.rule, it.verdict, it.detail, it.evidence)))
    };
    let clean = "rule \"größe #1\": p99(latency, channel == \"ask\") < 200us\n\
                 rule \"2\": after put expect get within 100us by message from 1ms\n\
                 rule \"3\": count(put) < 1000\n";
    let shouted = [
        "rule", "p99", "latency", "channel", "after", "put", "expect", "get", "within", "by",
        "from", "count",
    ];
    for text in [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.replace(": ", ":\n\t").replace(" by", "\tby"),
        clean.replace(": ", ":").replace(" < ", "<").replace(", ", ","),
        clean.replace(": ", " : ").replace('(', " ( ").replace(')', " )"),
        clean.trim_end().into(),
        clean.replace('\n', ";\n"),
        clean.replace('\n', " "),
        clean.replace('\n', "# it's \"noted\n\n  # rule \"x\": never put\n"),
        clean.replace("us", " us").replace("1ms", "1_000\u{b5}s"),
        clean.replace("us", "\u{a0}\u{3bc}s").replace("1000", "1_000"),
        clean.replace('"', "'"),
        clean.replace(" \"", " “").replace('"', "”"),
        shouted
            .iter()
            .fold(clean.into(), |text: String, word| text.replace(word, &word.to_uppercase())),
    ] {
        assert_eq!(verdicts(&text), verdicts(clean), "{text}");
    }
}

#[test]
fn a_mistake_has_its_place_and_a_suggestion() {
    let (run, mut all) = (run(), String::new());
    let whole = [
        "",
        "# nothing\n",
        "never trap",
        "rul \"a\": never trap",
        "rule a: never trap",
        "rule \"a: never trap",
        "rule \"\": never trap",
        "rule \"a\" never trap",
        "rule \"a\":",
        "// why\nrule \"a\": never trap",
        "rule \"a\": never trap\nrule \"a\": never gap",
        "rule \"a\": never\nrule \"b\": never gap",
    ];
    let bodies = [
        "nevr trap",
        "always put",
        "never trp",
        "never trap after 1s",
        "count(put) > 1 and count(get) > 1",
        "count(put) > 1k",
        "max(latency) < 1,5ms",
        "never finding and kind == stack_full",
        "never put an len > 4",
        "never put len > 4",
        "never channel == \"asks\"",
        "never core == 7",
        "never channel == ask and payload.id == 1",
        "count put > 1",
        "count(put)",
        "count(put > 1",
        "count(put) => 1",
        "count(put) ~ 1",
        "count(put) > 1,000",
        "count(put) > 1.5",
        "count(put) > 5ms",
        "rate(put) > many",
        "rate(put) > 5/week",
        "rate(put) > 5/0s",
        "rate(put) > 5ms",
        "avg(len) < 4",
        "p999(latency) < 1ms",
        "p99(latncy) < 1ms",
        "max(put) < 4",
        "max(channel == ask) < 4",
        "max(latency, put) < 1ms",
        "max(latency) < 200",
        "max(len) < 4ms",
        "max(latency) < 200 usec",
        "after put expect get",
        "after put expct get within 1ms",
        "after put expect within 1ms",
        "after put expect get withn 1ms",
        "after put expect get within 5",
        "after put expect get within -1ms",
        "before get expect put by mesage",
        "before get expect put by id",
        "before get expect put by latency",
        "before get expect put by",
        "before get expect put by payload.id",
        "never put within 1ms",
        "never put from 2s until 1s",
        "never put from 1s to 2s",
    ];
    for text in
        whole.map(String::from).into_iter().chain(bodies.map(|body| format!("rule \"a\": {body}")))
    {
        let error = run.check_with(&text, |_, _| {}).expect_err(&text);
        let place = error.source.quote(error.span.clone());
        all += &format!("{text:?}\n    {place}: {error}\n");
    }
    insta::assert_snapshot!(all);
}

#[test]
fn a_name_that_may_have_been_cut_off_is_no_mistake_and_no_pass() {
    run().cut_at(50_000).assert(&[
        ("never channel == late until 10ms", "inconclusive: so far no channel is called `late`"),
        ("never channel == late or put", "fail"),
    ]);
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let refusal = |rules: &[String]| {
        Rules::parse(&Source::new("", &file(rules))).map(drop).map_err(|it| it.message)
    };
    let never = |filter: String| vec![format!("never {filter}")];
    let nested = |depth| never(format!("{}put{}", "(".repeat(depth), ")".repeat(depth)));
    assert_eq!(refusal(&nested(32)), Ok(()));
    assert!(refusal(&nested(100_000)).unwrap_err().contains("nested more than 32"));
    assert!(
        refusal(&never("put or ".repeat(1000) + "get")).unwrap_err().contains("longer than 4096")
    );
    assert_eq!(refusal(&vec!["never trap".into(); MAX_RULES]), Ok(()));
    assert!(
        refusal(&vec!["never trap".into(); MAX_RULES + 1]).unwrap_err().contains("more than 10000")
    );
}
