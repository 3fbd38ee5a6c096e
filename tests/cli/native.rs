//! Object files, archives and programs, from the compiled fixtures.

use std::fs;
use std::io::Read;

use crate::support::native::*;
use crate::support::*;

const TARGETS: [(&str, &str); 8] = [
    ("elf-x64", "linux-x64"),
    ("elf-x86", "linux-x86"),
    ("elf-arm64", "linux-arm64"),
    ("macho-x64", "osx-x64"),
    ("macho-chained", "osx-x64"),
    ("macho-arm64", "osx-arm64"),
    ("coff-x64", "windows-x64"),
    ("elf-riscv64", "linux-riscv64"),
];

fn edit_of(target: &str, function: &str) -> String {
    shown(&format!("{target}/base"), &format!("{target}/edited"), function)
}

#[test]
fn another_order_is_no_diff_and_hides_no_edit() {
    for (target, platform) in TARGETS {
        let moved = compare_fixtures(&format!("{target}/base"), &format!("{target}/moved"));
        assert_eq!(moved.verdict(), ("layout-only", 0), "{target}");
        assert_eq!(moved.json["platforms"][0]["name"], platform);

        let edited = compare_fixtures(&format!("{target}/base"), &format!("{target}/edited"));
        assert_eq!(changed_names(&edited), EDITED, "{target}");
        assert_eq!(edited.counts(["only_in_base", "only_in_diff"]), [0, 0], "{target}");
    }
}

#[test]
fn references_are_shown_as_what_they_mean() {
    assert_has(&edit_of("elf-x64", "greet"), &["- lea rdi, [<\"good morning\">]", "+ lea rdi, [<\"good evening\">]"]);
    assert_has(&edit_of("elf-x64", "release"), &["- jmp <free>", "+ jmp <puts>"]);
    assert_has(
        &edit_of("elf-x64", "with_tax"),
        &[&format!("- mulsd xmm0, qword ptr [<const {:#x}>]", 1.21_f64.to_bits())],
    );
    assert_has(&edit_of("elf-x64", "describe"), &["lea rdx, [T0]", "T0 dd L"]);
    assert_has(&edit_of("elf-x64", "shop::count"), &["fs:[<shop::sales@tls>]", "fs:[<shop::visits@tls>]"]);
    assert_has(&edit_of("elf-x86", "greet"), &["+<\"good morning\">]", "call <puts>"]);
    assert_has(&edit_of("elf-arm64", "restock"), &[", <sold@got>\n", ", <sold@got>]", "bl <report>"]);
    assert_has(
        &edit_of("macho-arm64", "greet"),
        &["- adrp x0, <\"good morning\">", "+ add x0, x0, <\"good evening\">"],
    );
    assert_has(&edit_of("elf-riscv64", "release"), &["<free", "<puts"]);
}

#[test]
fn cold_parts_and_catch_blocks_belong_to_their_function() {
    for target in ["elf-x64", "coff-x64"] {
        assert_has(&edit_of(target, "checkout"), &["@@ shop::checkout(", "<\"sorry.\">", "::take("]);
    }
}

#[test]
fn statics_of_one_name_are_told_apart() {
    let scratch = Scratch::new();
    let job = scratch.collect(&["--base", &native("elf-x64/base"), "--diff", &native("elf-x64/edited")]);
    let job = scratch.json(&job);
    let methods = job["results"][0]["methods"].as_array().unwrap();
    let files: Vec<_> = methods.iter().filter(|it| it["name"] == "clamp").map(|it| &it["file"]).collect();
    assert_eq!(files, ["base(stock.c)"]);
}

#[test]
fn rust_hashes_are_no_diff() {
    for target in ["rust-legacy", "rust-v0"] {
        let base = format!("{target}/base");
        assert_eq!(compare_fixtures(&base, &format!("{target}/moved")).verdict(), ("layout-only", 0));
        let report = compare_fixtures(&base, &format!("{target}/edited"));
        assert_eq!(changed_names(&report), ["ledger::total"]);
        let effects = report.json["effects"].as_array().unwrap();
        assert!(effects.iter().any(|it| it["name"] == "bounds-checks" && it["net"].as_i64() > Some(0)), "{effects:?}");
        assert_has(&edit_of(target, "total"), &["<at src/ledger.rs:25:"]);
    }
}

#[test]
fn code_that_differs_and_could_not_be_read_is_a_gap() {
    let report = compare_fixtures("other/bitcode", "other/gcc-lto");
    assert_eq!(report.verdict().0, "incomplete");
    assert_has(report.warning("unreadable-input"), &["bitcode"]);
    let report = compare_fixtures("other/stripped-base", "other/bitcode");
    assert_eq!((report.verdict().0, report.counts(["only_in_base"])), ("incomplete", [0]), "nothing was removed");
}

#[test]
fn a_stripped_programs_functions_pair_by_content_and_callers() {
    let report = compare_fixtures("other/stripped-base", "other/stripped-edited");
    assert_eq!(
        report.counts(["changed", "only_in_base", "only_in_diff"]),
        [EDITED.len() as u64, 0, 1],
        "one edit adds a cold part"
    );
    assert_eq!(compare_fixtures("elf-x64/base", "other/stripped-base").verdict(), ("no-diffs", 0));
}

#[test]
fn a_windows_library_is_compared_with_or_without_its_pdb() {
    let in_c = Vec::from_iter(EDITED.into_iter().filter(|name| !name.starts_with("shop")));
    for target in ["pe-x64", "pe-x86"] {
        let compare = |side: &str| compare_fixtures(&format!("{target}/base.dll"), &format!("{target}/{side}.dll"));
        assert_eq!(compare("moved").verdict(), ("layout-only", 0), "{target}");
        assert_eq!(
            compare("edited").counts(["changed", "only_in_base", "only_in_diff"]),
            [in_c.len() as u64, 1, 0],
            "{target}, which also loses its jump to `free`"
        );
    }
    let scratch = Scratch::new();
    for side in ["base", "edited"] {
        let mut pdb = Vec::new();
        flate2::read::GzDecoder::new(&bytes(&format!("pe-x64/{side}.pdb.gz"))[..]).read_to_end(&mut pdb).unwrap();
        scratch.write(&format!("{side}/shop.pdb"), pdb);
        scratch.write(&format!("{side}/shop.dll"), bytes(&format!("pe-x64/{side}.dll")));
    }
    assert_eq!(changed_names(&scratch.diff(&["base", "edited"])), in_c);
    // The names of another build would be wrong.
    fs::remove_file(scratch.path("base/shop.pdb")).unwrap();
    scratch.write("edited/shop.dll", bytes("pe-x64/moved.dll"));
    assert_eq!(scratch.diff(&["base", "edited"]).verdict(), ("layout-only", 0));
}

#[test]
fn a_windows_librarys_timestamp_and_checksum_are_no_diff() {
    let (scratch, mut stamped) = (Scratch::new(), bytes("pe-x64/base.dll"));
    let header = usize::from(stamped[0x3c]);
    [8, 88].into_iter().for_each(|field| stamped[header + field] ^= 1);
    let report = scratch.diff(&[&native("pe-x64/base.dll"), scratch.write("stamped.dll", stamped)]);
    assert_eq!(report.verdict(), ("no-diffs", 0));
}

#[test]
fn a_byte_that_a_windows_program_stores_past_a_sections_size_is_compared() {
    let (scratch, mut patched) = (Scratch::new(), bytes("pe-x64/base.dll"));
    // The code starts at 1024, and is padded to 1536 bytes.
    patched[1024 + 1535] ^= 1;
    let sides = [scratch.write("base", bytes("pe-x64/base.dll")), scratch.write("diff", patched)];
    assert_eq!(scratch.diff(&[sides[0], sides[1]]).verdict().0, "diffs");
}

#[test]
fn a_payload_after_a_programs_sections_is_compared() {
    for program in ["pe-x64/base.dll", "elf-x64/base", "other/stripped-base", "macho-x64/base", "hints/near-0"] {
        let scratch = Scratch::new();
        for payload in ["one", "two"] {
            scratch.write(payload, [bytes(program), payload.into()].concat());
        }
        let report = scratch.diff(&["one", "two"]);
        assert!(matches!(data(&report)[..], [row] if row.ends_with("bytes of (after the sections)")), "{program}");
    }
}

#[test]
fn lines_are_read_from_a_riscv_object_and_from_a_dsym() {
    for name in ["lines/riscv", "lines/macho"] {
        let text = shown(&format!("{name}-0"), &format!("{name}-1"), "hash");
        assert_has(&text, &["; hash.c:1 in mix, inlined at hash.c:6"]);
    }
}

#[test]
fn a_firmware_that_maps_its_headers_is_for_no_system() {
    let report = compare_fixtures("other/after-bootloader", "other/after-bootloader");
    assert_eq!(report.json["platforms"][0]["name"], "none-arm");
}

#[test]
fn a_side_without_code_or_a_damaged_file_among_others_is_a_gap() {
    let (scratch, archive) = (Scratch::new(), bytes("coff-x64/base"));
    let report = scratch.diff(&[&native("coff-x64/base"), scratch.write("empty.a", "!<arch>\n")]);
    assert_eq!((report.verdict().0, report.codes().contains(&"one-sided-file")), ("incomplete", true));
    for (side, length) in [("old", archive.len()), ("new", 900)] {
        scratch.write(&format!("{side}/whole.a"), &archive);
        scratch.write(&format!("{side}/cut.a"), &archive[..length]);
    }
    assert_has(scratch.diff(&["old", "new"]).warning("unreadable-input"), &["cut.a", "in the diff"]);
}

#[test]
fn a_universal_file_is_a_platform_for_each_architecture() {
    let universal = |x64: &str, arm64: &str| {
        let (x64, arm64) = (bytes(x64), bytes(arm64));
        let [one, other] = [x64.len() as u32, arm64.len() as u32];
        let header = [0xcafe_babe, 2, 0x100_0007, 3, 48, one, 0, 0x100_000c, 0, 48 + one, other, 0];
        [header.map(u32::to_be_bytes).concat(), x64, arm64].concat()
    };
    let scratch = Scratch::new();
    let base = scratch.write("base", universal("macho-x64/base", "hints/near-0"));
    let report = scratch.diff(&[base, scratch.write("diff", universal("macho-x64/edited", "hints/near-0"))]);
    let platforms = report.json["platforms"].as_array().unwrap().iter();
    let counts: Vec<_> = platforms.map(|it| format!("{} {}", it["name"], it["asm"]["overall"]["changed"])).collect();
    assert!(counts.contains(&"\"osx-x64\" 11".into()) && counts.contains(&"\"osx-arm64\" 0".into()), "{counts:?}");
}

#[test]
fn trees_pair_by_path_without_hashes_and_versions() {
    let scratch = Scratch::new();
    scratch.write("old/deps/libledger-0123456789abcdef.rlib", bytes("rust-v0/base"));
    scratch.write("new/deps/libledger-fedcba9876543210.rlib", bytes("rust-v0/moved"));
    for (side, version) in [("old", "1.0"), ("new", "1.1.2")] {
        scratch.write(&format!("{side}/notes.txt"), side);
        scratch.write(&format!("{side}/libshop.so.{version}"), bytes("elf-x64/base"));
    }
    assert_eq!(scratch.diff(&["old", "new"]).verdict(), ("layout-only", 0));

    scratch.write("new/shop", bytes("elf-x64/base"));
    let report = scratch.diff(&["old", "new"]);
    assert_eq!(report.verdict().0, "diffs");
    assert!(report.counts(["only_in_diff"])[0] > 20);
}

#[test]
fn a_renamed_function_can_be_paired_by_hand() {
    let (scratch, mut renamed) = (Scratch::new(), bytes("elf-x64/edited"));
    let at = memchr::memmem::rfind(&renamed, b"\0greet\0").unwrap();
    renamed[at + 1..at + 6].copy_from_slice(b"hello");
    let (base, diff) = (native("elf-x64/base"), scratch.write("renamed", renamed));
    assert_eq!(scratch.diff(&[&base, diff]).counts(["only_in_base", "only_in_diff"]), [1, 1]);
    assert!(changed_names(&scratch.diff(&[&base, diff, "--pair", "greet=hello"])).contains(&"hello"));
}

#[test]
fn another_encoding_of_one_instruction_is_shown_with_its_bytes() {
    let (scratch, mut recoded) = (Scratch::new(), bytes("elf-x64/base"));
    // `push rbx` and `mov ebx, edi`, which has two encodings.
    let places: Vec<_> = memchr::memmem::find_iter(&recoded, &[0x53, 0x89, 0xfb]).collect();
    places.into_iter().for_each(|at| recoded[at + 1..at + 3].copy_from_slice(&[0x8b, 0xdf]));
    let out =
        scratch.run(&["diff", &native("elf-x64/base"), scratch.write("recoded", recoded), "--method", "greet"]).out;
    let differing: Vec<_> = out.lines().filter(|line| line.starts_with(['-', '+'])).map(|it| &it[1..]).collect();
    assert_eq!(differing, ["         mov      ebx, edi ; 89fb", "         mov      ebx, edi ; 8bdf"]);
}

#[test]
fn bad_files_are_refused_by_name() {
    let scratch = Scratch::new();
    let refusal = |base: &str, diff: &str| {
        let ran = scratch.run(&["diff", base, diff]);
        assert_eq!(ran.code, 2, "{}", ran.out);
        ran.err
    };
    assert_has(&refusal(&native("elf-x64/base"), &native("elf-arm64/base")), &["elf-arm64", "for arm64", "for x64"]);
    for target in ["elf-x64", "macho-x64", "coff-x64", "macho-arm64"] {
        let (base, whole) = (native(&format!("{target}/base")), bytes(&format!("{target}/base")));
        for length in [0, 20, whole.len() / 2, whole.len() - 40] {
            assert_has(&refusal(&base, scratch.write("cut", &whole[..length])), &["cut: "]);
        }
    }
    for side in ["old", "new"] {
        scratch.write(&format!("{side}/a"), bytes("elf-x64/base"));
        scratch.write(&format!("{side}/b"), bytes("elf-arm64/base"));
    }
    assert_has(&refusal("old", "new"), &["linux-arm64", "linux-x64", "--platform"]);

    let large = fs::File::options().append(true).open(scratch.path("old/a")).unwrap();
    // Elsewhere the file would not be sparse.
    if cfg!(unix) {
        large.set_len(3 << 30).unwrap();
        assert_has(&refusal("old/a", "new/a"), &["larger than the limit of 2048 MiB"]);
    }
}

#[test]
fn universal_headers_inside_each_other_are_refused() {
    let header = |rest: u32| [0xCAFE_BABE, 1, 7, 3, 28, rest * 28, 0].map(u32::to_be_bytes).concat();
    let scratch = Scratch::new();
    let nested = scratch.write("fat.o", (0..100_000).rev().flat_map(header).collect::<Vec<u8>>());
    let ran = scratch.run(&["diff", nested, nested]);
    assert!(ran.code == 2 && ran.err.contains("damaged"), "{}", ran.err);
}
