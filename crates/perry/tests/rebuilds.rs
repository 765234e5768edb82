//! What one build takes from an earlier one: a recorded profile, and cached machine code.

mod project;

use expect_test::expect;
use project::{Project, succeeded};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const SHAPES: &str = include_str!("stored/shapes.js");
const SUM: &str = "373875750\n";
const GENERIC_METHOD: &str = "generic: reading `area`";

fn profiled() -> Project {
    let project = Project::new(&[("app.js", SHAPES)]);
    project.build(&["app.js", "--profile-generate"]);
    assert_eq!(succeeded(Command::new(project.0.path().join("app")).current_dir(&project.0).output().unwrap()), SUM);
    project
}

#[test]
fn a_profile_specialises_what_prediction_cannot_see() {
    let project = profiled();
    assert!(project.build(&["app.js", "--explain"]).contains(GENERIC_METHOD));
    assert!(!project.build(&["app.js", "--explain", "--verify", "--profile-use"]).contains(GENERIC_METHOD));
    assert_eq!(project.run("app"), SUM);
}

#[test]
fn a_stale_profile_changes_no_answer() {
    let project = profiled();
    // `total` is unchanged, so its records apply, and they are wrong.
    let edited = SHAPES.replace("new Square(side)", "side % 2 ? { area: () => 0.5 } : new Square(`${side}`)");
    fs::write(project.0.path().join("app.js"), edited).unwrap();
    project.build(&["app.js", "--verify", "--profile-use"]);
    assert_eq!(project.run("app"), "186377625\n");
}

#[test]
fn a_profile_of_format_1_is_read_whole_or_cut_short() {
    let (project, stored) = (Project::new(&[("app.js", SHAPES)]), include_bytes!("stored/shapes-1.profile"));
    for length in [stored.len(), stored.len() / 2 + 1] {
        fs::write(project.0.path().join("old"), &stored[..length]).unwrap();
        project.build(&["app.js", "--verify", "--profile-use", "old"]);
        assert_eq!(project.run("app"), SUM);
    }
}

#[test]
fn a_file_that_is_no_known_profile_is_refused() {
    let project = Project::new(&[("app.js", SHAPES), ("future", "perry profile 2\n")]);
    project.refuses(
        &["app.js", "--profile-use", "future"],
        expect![[r#"
            error: cannot use the profile future: it is in a newer format than this compiler reads
              = help: build with `--profile-generate FILE` and run that executable to record one
        "#]],
    );
    assert!(project.failure(&mut project.perry(&["app.js", "--profile-use", "app.js"])).contains("not a profile"));
    assert!(project.failure(&mut project.perry(&["app.js", "--profile-use"])).contains("perry.profile"));
}

#[test]
fn an_edit_reuses_cached_code_and_a_damaged_entry_is_rebuilt() {
    let function = |n| format!("exports.f{n} = (o) => o.a{n} ? [o.b(o.c, {n}), o.d + o.e].join() : `${{o.f}}:{n}`;\n");
    let library: String = (0..3000).map(function).collect();
    let entry = |text| format!("console.log(Object.values(require('./library.js')).at(-1)({{ f: '{text}' }}));");
    let project = Project::new(&[("library.js", &library), ("app.js", &entry("one"))]);
    let (cache, executable) = (project.0.path().join("cache"), project.0.path().join("app"));
    let build = || {
        succeeded(project.perry(&["app.js", "--backend", "cranelift"]).env("XDG_CACHE_HOME", &cache).output().unwrap());
        let entries = fs::read_dir(cache.join("perry/code")).unwrap().map(|entry| entry.unwrap().path());
        (entries.collect::<Vec<PathBuf>>(), fs::read(&executable).unwrap())
    };
    let (entries, clean) = build();
    assert!(entries.len() >= 8, "{} entries", entries.len());

    for (index, path) in entries.iter().enumerate() {
        let mut bytes = fs::read(path).unwrap();
        match index % 3 {
            0 => bytes.truncate(index),
            1 => bytes[100] ^= 1,
            _ => {}
        }
        fs::write(path, bytes).unwrap();
    }
    assert!(build().1 == clean, "the cache changed the executable");

    fs::write(project.0.path().join("app.js"), entry("two")).unwrap();
    assert!(build().0.len() <= entries.len() + 3, "an edit of the entry recompiled the library");
    assert_eq!(project.run("app"), "two:2999\n");
}
