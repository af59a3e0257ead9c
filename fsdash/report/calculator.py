"""The linear model as a workbook whose own formulas compute the prediction. Users' text goes only in text cells."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import IO, Any

import numpy as np
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name as letter

from fsdash.data.dataset import Dataset
from fsdash.errors import InputError
from fsdash.evaluation.formula import Amount, Formula, Indicator
from fsdash.report.explanations import formula_caption, term_notes
from fsdash.report.spreadsheets import EXCEL_COLUMNS
from fsdash.study.prediction import reference_of
from fsdash.study.study import Study

_MOST_ROWS, _LEAST_ROWS, _MOST_FORMULAS = 200, 10, 10_000
# The Formula sheet's first columns. Each equation's own follow.
_SHARED = ("Term", "Level", "Missing becomes", "Clipped below", "Clipped above")
_FIRST_TERM_ROW = 3  # under the header and the intercept
_HOW = (
    "Type or paste rows into the shaded cells of the sheet Predict. Leave a missing value empty.",
    "For more rows, copy the last row down on both Predict and Working.",
)


def calculator_problem(formula: Formula) -> str | None:
    if len(formula.terms) + 3 * (len(formula.outcomes) + 2) > EXCEL_COLUMNS:
        return f"The formula has {len(formula.terms):,} terms, too many for a sheet. Use model.npz."
    return None


def write_calculator(study: Study, file: IO[bytes]) -> None:
    formula = study.formula()
    if problem := calculator_problem(formula):
        raise InputError(problem)
    with Workbook(file, {"in_memory": True}) as book:
        _Calculator(book, formula, reference_of(study), study.dataset).write()


class _Calculator:
    """Predict holds the rows. Working has the same rows: each term's value, then each equation's sum."""

    def __init__(
        self, book: Workbook, formula: Formula, reference: Mapping[str, Any], dataset: Dataset
    ) -> None:
        self.formula, self.reference, self.classes = formula, reference, dataset.class_names
        self.missing_codes = dataset.missing_codes
        names = ("Predict", "Formula", "Settings", "Working", "Coefficients")
        self.predict, self.table, self.settings, self.working, self.across = map(book.add_worksheet, names)
        self.bold = book.add_format({"bold": True})
        self.shaded = book.add_format({"bg_color": "#EAF3FA", "border": 1, "border_color": "#D8DEE4"})
        self.features = list(dict.fromkeys(term.feature for term in formula.terms))
        self.n_results = len(self._results(2))
        self.columns = {name: letter(place) for place, name in enumerate(self.features, self.n_results + 1)}
        self.level_rows: dict[str, list[int]] = {}
        for row, term in enumerate(formula.terms, _FIRST_TERM_ROW):
            if isinstance(term, Indicator) and term.level is not None:
                self.level_rows.setdefault(term.feature, []).append(row)
        # A spreadsheet turns true into TRUE, so case counts only where it tells levels apart.
        spellings = Counter((term.feature, term.name.lower()) for term in formula.terms)
        self.case_matters = {feature for (feature, _), count in spellings.items() if count > 1}

    def write(self) -> None:
        formula, count = self.formula, len(self.formula.terms)
        self._write_table()
        self._write_settings()
        self._header(self.predict, [*self._results(2), "id", *self.features])
        sums = [formula.left_side(equation) for equation in range(len(formula.outcomes))]
        calls = [f"For the call: {name}" for name in (*formula.outcomes, formula.base)] * (len(sums) > 1)
        self._header(self.working, ["Intercept", *(term.name for term in formula.terms), *sums, *calls])
        rows = int(np.clip(_MOST_FORMULAS // (count + 1), _LEAST_ROWS, _MOST_ROWS))
        for row in range(2, rows + 2):
            given = (
                f"Predict!{letter(self.n_results)}{row}:{letter(self.n_results + len(self.features))}{row}"
            )
            values = [self._value(place, row) for place in range(count)]
            totals = [
                f"SUMPRODUCT(A{row}:{letter(count)}{row},Coefficients!$A${line}:${letter(count)}${line})"
                for line in range(2, len(sums) + 2)
            ]
            owns = [*(f"{letter(count + 1 + place)}{row}" for place in range(len(sums))), "0"]
            totals += [f"{own}-Settings!$B${line}" for line, own in enumerate(owns[: len(calls)], 2)]
            for sheet, cells in (
                (self.working, values + totals),
                (self.predict, self._results(row).values()),
            ):
                for column, cell in enumerate(cells, int(sheet is self.working)):
                    # An empty stored value makes every program calculate on opening.
                    sheet.write_formula(row - 1, column, f'=IF(Working!$A{row}="","",{cell})', None, "")
            self.working.write_formula(row - 1, 0, f'=IF(COUNTA({given})=0,"",1)', None, "")
            self.predict.write_row(row - 1, self.n_results, [None] * (len(self.features) + 1), self.shaded)
        self._write_example()

    def _header(self, sheet: Any, names: list[str]) -> None:
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(names):
            sheet.set_column(place, place, min(max(len(name) + 3, 13), 44))
            sheet.write_string(0, place, name, self.bold)

    def _write_table(self) -> None:
        """The Formula sheet, and its coefficients again in rows, as SUMPRODUCT needs them."""
        formula = self.formula
        tables = [formula.table(equation) for equation in range(len(formula.outcomes))]
        levels = [None, *(getattr(term, "level", None) for term in formula.terms)]
        columns = dict(tables[0].assign(Level=levels).reindex(columns=_SHARED).items())
        self._header(self.across, columns["Term"].tolist())
        for equation, (outcome, table) in enumerate(zip(formula.outcomes, tables, strict=True)):
            for row in range(len(table)):
                self.across.write_formula(
                    equation + 1, row, f"=Formula!{letter(len(columns))}{row + 2}", None, ""
                )
            suffix = f": {outcome}" * (len(tables) > 1)
            columns |= {name + suffix: table[name] for name in table if name not in _SHARED}
        self._header(self.table, list(columns))
        self.table.set_column(0, 0, 40)
        for place, cells in enumerate(columns.values()):
            for row, cell in cells.dropna().items():
                _put(self.table, row + 1, place, cell)

    def _write_settings(self) -> None:
        sheet, notes = self.settings, [*_HOW, formula_caption(self.formula), *term_notes(self.formula)]
        sheet.set_column(0, 1, 28)
        for row, (name, value) in enumerate(self._setting_rows()):
            _put(sheet, row, 0, name)
            _put(sheet, row, 1, value)
        for row, note in enumerate(notes):
            sheet.write_string(row, 3, note)

    def _setting_rows(self) -> Iterator[tuple[Any, Any]]:
        reference, formula = self.reference, self.formula
        if "times" in reference:
            yield "Predict survival at the time", float(reference["median_time"][0])
            yield "Time", "Baseline cumulative hazard"
            yield from zip(*self._baseline, strict=True)
        elif self.classes:
            names = [*formula.outcomes, str(formula.base)]
            offsets = np.broadcast_to(reference.get("class_offset", 0), len(names))
            leads = [
                offsets[self.classes.index(name)] - offsets[self.classes.index(names[-1])] for name in names
            ]
            if len(names) == 2:
                yield "Threshold", float(reference.get("threshold", 1 / (1 + np.exp(-leads[0]))))
                yield from zip(("Class from the threshold up", "Class below it"), names, strict=True)
            else:
                yield "Class", "Taken from its log odds for the call"
                yield from zip(names, leads, strict=True)

    @cached_property
    def _baseline(self) -> tuple[np.ndarray, np.ndarray]:
        """From time 0, at each change, and at the last time."""
        times, hazard = self.reference["times"], self.reference["cumulative_hazard"]
        kept = np.unique([0, *times[np.diff(hazard, prepend=0) > 0], times[-1]])
        return kept, np.append(0, hazard)[times.searchsorted(kept, "right")]

    def _write_example(self) -> None:
        self.predict.write_string(1, self.n_results, "a typical row", self.shaded)
        for term in self.formula.terms:
            if isinstance(term, Amount):
                self.predict.write_number(
                    f"{self.columns[term.feature]}2", float(f"{term.fill:.5g}"), self.shaded
                )
            elif term.is_reference:
                self.predict.write_string(f"{self.columns[term.feature]}2", term.level, self.shaded)

    def _value(self, place: int, row: int) -> str:
        term, line = self.formula.terms[place], place + _FIRST_TERM_ROW
        cell = f"Predict!{self.columns[term.feature]}{row}"
        number, word = f'IF(ISNUMBER({cell}),{cell},VALUE({cell}&""))', f'TRIM({cell}&"")'
        if codes := self.missing_codes.get(term.feature):
            number = f"IF(OR({','.join(f'{number}={code!r}' for code in map(float, codes))}),NA(),{number})"
        if isinstance(term, Amount):
            x = f"IFERROR(MIN(MAX({number},Formula!$D${line}),Formula!$E${line}),Formula!$C${line})"
            return f"SIGN({x})*LN(1+ABS({x}))" if term.log else x
        if term.level is not None:
            if term.feature in self.case_matters:
                return f"IF(EXACT({word},TRIM(Formula!$B${line})),1,0)"
            return f"IF({word}=TRIM(Formula!$B${line}),1,0)"
        if lines := self.level_rows.get(term.feature):
            first, last = (letter(each - _FIRST_TERM_ROW + 1) for each in (lines[0], lines[-1]))
            return f"1-SUM({first}{row}:{last}{row})"
        return f"IF(ISNUMBER({number}),0,1)"

    def _results(self, row: int) -> dict[str, str]:
        """The formulas of the first columns of Predict, by name."""
        formula, start = self.formula, len(self.formula.terms) + 1
        sums = [f"Working!{letter(start + equation)}{row}" for equation in range(len(formula.outcomes))]
        if "times" in self.reference:
            last = len(self._baseline[0]) + 2
            hazard = f"LOOKUP(Settings!$B$1,Settings!$A$3:$A${last},Settings!$B$3:$B${last})"
            survival = f"IF(Settings!$B$1>Settings!$A${last},NA(),EXP(-{hazard}*A{row}))"
            return {"relative risk": f"EXP({sums[0]})", "survival at the time in Settings": survival}
        if not self.classes:
            return {"predicted": sums[0]}
        every = f"{sums[0]}:{letter(start + len(sums) - 1)}{row}"
        top = f"MAX(0,{every})"  # taken from all, so that none overflows
        names, sums = [*formula.outcomes, formula.base], [*sums, "0"]
        total = f"(EXP(-{top})+SUMPRODUCT(EXP({every}-{top})))"
        chances = {f"p({name})": f"EXP({own}-{top})/{total}" for name, own in zip(names, sums, strict=True)}
        if len(names) == 2:
            return {"predicted": f"IF(B{row}>=Settings!$B$1,Settings!$B$2,Settings!$B$3)"} | chances
        leads = f"Working!{letter(start + len(names) - 1)}{row}:{letter(start + 2 * len(names) - 2)}{row}"
        return {
            "predicted": f"INDEX(Settings!$A$2:$A${len(names) + 1},MATCH(MAX({leads}),{leads},0))"
        } | chances


def _put(sheet: Any, row: int, column: int, cell: str | float) -> None:
    """Never `sheet.write`, which looks for formulas and links in text."""
    (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, column, cell)
