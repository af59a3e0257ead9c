"""Other tools' exports give their measurements, and none of their bookkeeping."""

import numpy as np
import pandas as pd
import pytest

from fsdash.errors import InputError
from fsdash.ingest.load import load_dataset

SAMPLES = [f"lib{number:02}" for number in range(12)]
GENES = [f"G{number}x" for number in range(8)]
CLASSES = ["treated", "untreated"] * 6
COUNTS = np.random.default_rng(0).integers(100, 900, (8, 12))


def counts(names="{}", values=COUNTS):
    return pd.DataFrame(values, columns=[names.format(sample) for sample in SAMPLES])


def tabs(*parts):
    frames = [pd.DataFrame(part, index=range(8)) if isinstance(part, dict) else part for part in parts]
    return pd.concat(frames, axis=1).to_csv(sep="\t", index=False)


def under_header(text, *rows):
    header, body = text.split("\n", 1)
    return "\n".join([header, *("\t".join(row) for row in rows), body])


def line(first, *last, cells=12):
    return "\t".join([*first, *["500"] * cells, *last]) + "\n"


ABOUT = [f"about {gene}" for gene in GENES]
PLACES = {"Chr": "chr1", "Start": range(8), "End": range(9, 17), "Strand": "+", "Length": range(50, 58)}
EXPORTS = {
    "MaxQuant": tabs(
        {"Protein IDs": GENES, "Gene names": ABOUT, "Score": range(8)},
        counts("Intensity {}", COUNTS * 3),
        counts("LFQ intensity {}"),
        {"Only identified by site": "", "Reverse": ""},
    )
    + line(["REV__Q1", "", "1"], "", "+", cells=24)
    + line(["CON__Q2", "", "1"], "", "", cells=24)
    + line(["Q3", "", "1"], "+", "", cells=24),
    "Perseus": under_header(
        tabs(counts("LFQ intensity {}"), {"Score": range(8), "Name": GENES, "Gene names": ABOUT[0]}),
        ["#!{Type}E", *"E" * 11, "N", "T", "T"],
        ["#!{C:Batch}one", *["one"] * 11, "", "", ""],
    ),
    "Perseus with prefixes": tabs(
        counts(), {"C: Reverse": "", "N: Score": range(8), "T: Protein IDs": GENES}
    ),
    "featureCounts": "# Program:featureCounts v2\n" + tabs({"Geneid": GENES} | PLACES, counts("out/{}.bam")),
    "HTSeq": tabs({"": GENES}, counts()) + line(["__no_feature"]) + line(["__ambiguous"]),
    "STAR": under_header(tabs({"gene": GENES}, counts()), line(["N_noFeature"]).split()),
    "QIIME": "# Constructed from biom file\n" + tabs({"#OTU ID": GENES}, counts(), {"taxonomy": ABOUT}),
    "GCT 1.2": "#1.2\n8\t12\n" + tabs({"Name": GENES, "Description": ABOUT}, counts()),
    "GCT 1.3": "#1.3\n8\t12\t2\t1\n"
    + under_header(
        tabs({"id": GENES, "entrez": range(8), "symbol": ABOUT}, counts()),
        ["dose", "na", "na", *map(str, range(12))],
    ),
    "PLINK": tabs({"CHR": 1, "SNP": GENES, "(C)M": 0, "POS": range(8), "COUNTED": "A", "ALT": "G"}, counts()),
}

EXPORTS["MaxQuant after R"] = EXPORTS["MaxQuant"].replace(" ", ".").replace("about.", "about ")
EXPORTS["HTSeq with a total"] = tabs({"": GENES}, counts()) + line(["__no_feature"])
EXPORTS["HTSeq with a total"] += "\t".join(["Total", *map(str, COUNTS.sum(axis=0))])


@pytest.fixture
def labels(save):
    return save(pd.DataFrame({"sample": SAMPLES, "condition": CLASSES})[::-1], "labels.csv")


def assert_holds_counts(data):
    assert (data.feature_names, data.row_ids.tolist()) == (GENES, SAMPLES)
    assert [data.class_names[code] for code in data.y] == CLASSES
    np.testing.assert_array_equal(data.X, COUNTS.T)


@pytest.mark.parametrize("tool", EXPORTS)
def test_exports_with_features_in_rows(save, labels, tool):
    data = load_dataset(save(EXPORTS[tool], "export.txt"), labels=labels)
    assert_holds_counts(data)
    assert any("layout of" in note and tool.split()[0] in note for note in data.notes)
    if ABOUT[1] in EXPORTS[tool]:
        assert data.descriptions == dict(zip(GENES, ABOUT, strict=True))


def test_a_zero_intensity_is_a_missing_value(save, labels):
    text = tabs({"Protein IDs": GENES}, counts("LFQ intensity {}", COUNTS * (np.arange(12) % 11 > 0)))
    missing = np.isnan(load_dataset(save(text), labels=labels).X)
    assert missing.sum(axis=1).tolist() == [8, *[0] * 10, 8]


def test_a_row_of_classes_is_the_label(save):
    text = under_header(
        tabs(counts(), {"Name": GENES}),
        ["#!{Type}E", *"E" * 11, "T"],
        ["#!{C:Group}treated", *CLASSES[1:], ""],
    )
    assert_holds_counts(load_dataset(save(text)))


@pytest.mark.parametrize("cells", [["0", "1"] * 6, CLASSES, ["T", "U"] * 6])
def test_a_cls_file_labels_a_gct_file(save, cells):
    labels = save(f"12 2 1\n# treated untreated\n{' '.join(cells)}\n", "labels.cls")
    assert_holds_counts(load_dataset(save(EXPORTS["GCT 1.2"]), labels=labels))
    with pytest.raises(InputError, match="declares 13 samples"):
        load_dataset(save(EXPORTS["GCT 1.2"]), labels=save(labels.read_text().replace("12", "13"), "bad.cls"))


@pytest.mark.parametrize("first", ["#SampleID", "sample-id"])
@pytest.mark.parametrize(
    "remark", ["#q2:types\tcategorical\tnumeric\n", "#q2:types\tcategorical\tnumeric\n#a remark\n", ""]
)
def test_qiime_metadata(save, first, remark):
    rows = "".join(f"{SAMPLES[row]}\t{CLASSES[row]}\t{row * 7}\n" for row in reversed(range(12)))
    labels = save(f"{first}\tdiet\tdepth\n{remark}{rows}", "metadata.tsv")
    assert_holds_counts(load_dataset(save(EXPORTS["QIIME"]), labels=labels, label="diet"))


def test_plink_genotypes(random, save):
    people = {"FID": np.arange(40) // 4, "IID": range(100, 140), "PAT": 0, "MAT": 0, "SEX": [1, 2] * 20}
    snps = {f"rs{number}_A": random.integers(0, 3, 40) for number in range(5)}
    frame = pd.DataFrame(people | {"PHENOTYPE": [-9, 0, *[1, 1, 2] * 12, 2, 2]} | snps)
    data = load_dataset(save(frame.to_csv(sep=" ", index=False), "plink.raw"))
    assert (data.feature_names, data.label, data.group) == (list(snps), "PHENOTYPE", "FID")
    assert (data.n_rows, data.class_names, data.row_ids[0]) == (38, ["1", "2"], "102")


@pytest.mark.parametrize(("plates", "groups"), [(1, 12), (2, 24)])
def test_cell_profiles_are_grouped_by_well(random, save, plates, groups):
    row = np.arange(96)
    measured = ["Cells_AreaShape_Area", "Cells_Intensity_MeanIntensity_DNA"]
    frame = pd.DataFrame(random.normal(size=(96, 3)), columns=[*measured, "Cells_Location_Center_X"]).assign(
        ImageNumber=row // 2,
        Metadata_Plate=row % plates,
        Metadata_Well=[f"B{well}" for well in row // 8],
        Metadata_Dose=row // 8 % 3,
        Metadata_treatment=np.where(row // 8 % 2, "drug", "vehicle"),
    )
    data = load_dataset(save(frame))
    assert (data.feature_names, data.label, len(set(data.groups))) == (measured, "Metadata_treatment", groups)


@pytest.mark.parametrize(
    ("names", "kept"),
    [
        (["diagnostics_Image-original_Mean", "diagnostics_Mask-original_VoxelNum"], False),
        (["_severity score", "_age"], False),
        (["_BMI5", "_AGE80"], True),
        (["diagnostics_cost", "Metadata_size"], True),
    ],
)
def test_annotation_columns_are_set_aside_unless_chosen(random, plain, names, kept):
    frame = plain.assign(**{name: random.normal(size=60) for name in names})
    assert load_dataset(frame).n_features == 4 + 2 * kept
    assert names[0] in load_dataset(frame, roles={names[0]: "feature"}).feature_names


def test_a_table_of_genes_keeps_their_descriptions(save, labels):
    text = tabs({"Gene Description": ABOUT[:4] * 2, "Gene Accession Number": GENES}, counts(), {"call": "P"})
    assert load_dataset(save(text), labels=labels).descriptions == dict(
        zip(GENES, ABOUT[:4] * 2, strict=True)
    )
