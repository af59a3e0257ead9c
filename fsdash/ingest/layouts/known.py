"""The table of layouts. Each text is a regular expression that a whole name must match, in any case.

Words may be joined by a space, a full stop or an underscore, since R and others rewrite names.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    tool: str

    # A table has this layout if it meets all of these that are given.
    columns: tuple[str, ...] = ()  # each matches some column's name
    first_cell: str = ""  # matches some row's first cell
    first_line: str = ""
    mostly: str = ""  # matches most columns' names

    # Rows
    not_data: str = ""  # by their first cell
    flagged_by: str = ""  # columns in which "+" marks a row that is not data
    types_row: str = ""  # its first cell, which may go on with the first column's type
    category_type: str = ""

    # Where a row is a sample
    set_aside: str = ""
    id: str = ""
    label: str = ""
    likely_label: str = ""  # of the columns set aside; a guess, where nothing else is named like a label
    no_label: tuple[int, ...] = ()  # the label's missing values
    groups: tuple[tuple[str, ...], ...] = ()  # the first that repeats is used; several columns are combined

    # Where a row is a feature
    samples: tuple[str, ...] = ()  # the first that matches any column is used; its group is the sample's name
    not_samples: str = ""
    sample_type: str = ""  # in the row of types
    names: tuple[str, ...] = ()  # the column that names the features, best first
    annotation_rows: str = ""  # the first cell of a row that describes the samples; its group is the name
    sized_by_second_line: bool = False  # which counts the rows and columns of values and of annotations
    zero_is_missing: bool = False


_PROTEINS = ("(T: )?Protein IDs", "(T: )?Majority protein IDs")
_DECOYS = "(C: )?(Reverse|Decoy|(Potential c|C)ontaminant|Only identified by site)"
_INTENSITY = "(?:LFQ intensity |Intensity |iBAQ )?(.+)"
_LIBRARY = r"(?:.*[/\\])?(.+?)(?:[._]?Aligned\..*|\.sorted)?(?:\.(?:bam|sam|cram))?"
_WELL, _PLATE = "(Image_)?Metadata_Well", "(Image_)?Metadata_Plate"

# The first that fits is used.
LAYOUTS = (
    Layout(
        "Perseus",
        first_cell=r"#!\{Type\}.*",
        not_data="#!.*",
        flagged_by=_DECOYS,
        types_row=r"#!\{Type\}",
        samples=(_INTENSITY,),
        sample_type="E",
        names=_PROTEINS,
        annotation_rows=r"#!\{[CN]:(.+?)\}",
    ),
    Layout(
        "Perseus",
        columns=("T: .+", "[CN]: .+|T: (Protein|Gene|Name).*"),
        flagged_by=_DECOYS,
        samples=(_INTENSITY,),
        not_samples="[CNTM]: .+",
        names=(*_PROTEINS, "T: .+"),
    ),
    Layout(
        "MaxQuant",
        columns=("(Majority p|P)rotein IDs|Leading razor protein", "(LFQ i|Reporter i|I)ntensity .+"),
        not_data="(REV|CON)__.*",
        flagged_by=_DECOYS,
        samples=(
            "LFQ intensity (.+)",
            r"Reporter intensity corrected (\d+ .+)",
            r"Reporter intensity corrected (\d+)",
            "Intensity (.+)",
        ),
        names=(*_PROTEINS, "Sequence"),
        zero_is_missing=True,
    ),
    Layout(
        "featureCounts",
        columns=("Geneid", "Chr", "Start", "End", "Strand", "Length"),
        samples=(_LIBRARY,),
        not_samples="Chr|Start|End|Strand|Length",
        names=("Geneid",),
    ),
    Layout(
        "HTSeq or STAR",
        first_cell="__no_feature|alignment_not_unique|N_noFeature",
        not_data="__.+|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
        "|N_(unmapped|multimapping|noFeature|ambiguous)",
        samples=("(.+)",),
    ),
    Layout("GCT", first_line=r"#1\.[23]\W*", samples=("(.+)",), sized_by_second_line=True),
    Layout(
        "QIIME",
        columns=("#?OTU ID",),
        first_line=".*(biom file|#OTU ID).*",
        samples=("(.+)",),
        names=("#?OTU ID",),
    ),
    Layout(
        "QIIME",
        first_cell="#q2:types",
        not_data="#.*",
        types_row="#q2:types",
        category_type="categorical",
        set_aside="(barcode|linker-?primer)-?sequence|description",
    ),
    Layout(
        "QIIME",
        first_line="#sample ?id\t.*",
        not_data="#.*",
        set_aside="(barcode|linker-?primer)-?sequence|description",
    ),
    Layout(
        "PLINK",
        columns=("#?FID", "IID", "PAT", "MAT", "SEX", "PHENO(TYPE|1)"),
        set_aside="#?FID|SID|PAT|MAT|SEX",
        id="IID",
        label="PHENO(TYPE|1)",
        no_label=(-9, 0),
        groups=(("#?FID",),),
    ),
    Layout(
        "PLINK",
        columns=("CHR", "SNP", r"\(C\)M", "POS", "COUNTED", "ALT"),
        samples=("(.+)",),
        not_samples=r"CHR|\(C\)M|POS|COUNTED|ALT",
        names=("SNP",),
    ),
    Layout(
        "pyradiomics",
        columns=("(.*_)?(diagnostics|general_info)_(Versions?|Configuration|Image|Mask).*",),
        set_aside="(.*_)?(diagnostics|general_info)_.+|Mask",
    ),
    Layout(
        "CellProfiler",
        columns=(
            "ImageNumber|ObjectNumber|(Image_)?Metadata_.+",
            "(.+_)?(AreaShape|Intensity|Texture|Granularity|RadialDistribution)_.+",
        ),
        set_aside=r"(Image|Object|Table)Number( \(\d+\))?|(.+_)?("
        "(Metadata|Location|Parent|FileName|PathName|URL|MD5Digest|ExecutionTime|ModuleError|ImageSet)_.+"
        "|Number_Object_Number|Group_(Index|Number|Length)|(First|Second)ClosestObjectNumber.*"
        "|AreaShape_(Center|BoundingBoxM(ax|in)imum)_[XYZ])",
        likely_label=".*Metadata_.*(treat|condition|compound|drug|class|label|genotype|moa|pert).*",
        groups=((_PLATE, _WELL), (_WELL,), ("ImageNumber",)),
    ),
    # Names in capitals, such as _BMI, are the derived variables of surveys and of SAS.
    Layout(
        "OmicLearn",
        columns=("_(?!id$|index$)[A-Z].*(?-i:[a-z]).*",),
        mostly="[^_].*",
        set_aside="_[A-Z].*",
        likely_label=".*(diagnos|class|label|outcome|status|group|disease).*",
    ),
)
