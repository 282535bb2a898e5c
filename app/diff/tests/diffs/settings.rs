//! Mistakes in tolerances.

use ipcscope_diff::{Settings, compare};
use ipcscope_verdict::Source;

use crate::traffic::Run;

#[test]
fn keys_and_units_may_be_in_any_case() {
    let text = "[Diff]\nSKIP = '1 MS'\n[Diff.Tolerance]\nRate = '1_000/S'";
    assert_eq!(Settings::parse(&Source::new("", text)).unwrap().skip_ns, 1_000_000);
}

#[test]
fn mistakes_are_shown_where_they_are() {
    let run = Run { length_ms: 50, ..Run::default() }.profile();
    let files = [
        "[dif]\nskip = '1s'",
        "diff = 3",
        "[diff]\nskpi = '1s'",
        "[diff]\nskip = 100",
        "[diff]\nignore = ['rare', 'clokwork']",
        "[diff.tolerance]\nlatency = 30%",
        "[diff.tolerance]\nlatncy = '30%'",
        "[diff.tolerance]\nlatency = 0.3",
        "[diff.tolerance]\norder = '5%'",
        "[diff.channel.echo.reply]\nrate = '5%'",
        "[diff.channel.'x*']\nrate = '5%'",
    ];
    let files = files.map(|text| Settings::parse(&Source::new("diff.toml", text)));
    let options =
        ["50%", "rare:rat=5%", "rate=-5%", "depth=1.5", "p99=NaN%", "é:depth=2"].map(|option| {
            let mut settings = Settings::default();
            settings.tolerate(option).map(|()| settings)
        });
    let all = files.into_iter().chain(options);
    let errors =
        all.map(|settings| settings.and_then(|it| compare(&run, &run, &it)).unwrap_err().drawn());
    insta::assert_snapshot!(Vec::from_iter(errors).join("\n\n"));
}
