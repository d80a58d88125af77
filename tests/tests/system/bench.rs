//! `mannerly bench`.

use mannerly_tests::Workdir;

#[test]
fn bench_measures_each_kind_of_decision() {
    let rows = Workdir::new("nightly", "").json(&["bench", "--sites", "50"]);
    assert_eq!(rows.iter().map(|row| &row["decision"]).collect::<Vec<_>>(), ["grant", "deny", "wait"]);
    assert!(rows.iter().all(|row| row["sites"] == 50 && row["per_second"].as_u64() > Some(0)), "{rows:?}");
}
