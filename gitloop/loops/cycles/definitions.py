"""Loads a policy's flows, cycles, artefact types and appraisers. Every fault is found before an item meets it."""

import re
from collections.abc import Callable
from functools import cached_property, partial
from itertools import cycle as repeating
from itertools import islice

from gitloop.errors import nearest
from gitloop.formats.fields import Field
from gitloop.formats.globs import read_globs
from gitloop.limits import APPRAISER_SEATS
from gitloop.loops.cycles.definition_files import DefinitionFile, DefinitionFiles
from gitloop.loops.cycles.laws import parse_laws
from gitloop.loops.cycles.model import (
    APPRAISE,
    ASSAY,
    BASES,
    FORGE,
    HUMAN,
    QUENCH,
    REVIEWER,
    Appraiser,
    ArtefactType,
    Cycle,
    Extractor,
    Flow,
    Law,
    Settings,
    base_of,
)
from gitloop.loops.cycles.vocabulary import EXTRACTORS, Vocabulary, load_extractor, load_vocabulary
from gitloop.trust.path_rules import Globs

FLOWS, CYCLES, TYPES, APPRAISERS = "flows/*.md", "cycles/*.md", "artefacts/*/definition.md", "appraisers/*.md"
_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_CYCLE_KEYS = (
    *("name", "description", "inputs", "targets", "stages", "models", "assay", "memory"),
    *("max-iterations", "maxIterations", "always-human-appraise", "deadlock-human-appraise"),
)


class CycleDefinitions:
    def __init__(self, files: DefinitionFiles) -> None:
        self.files = files
        self._types: dict[str, ArtefactType] = {}
        self._cycles: dict[str, Cycle] = {}

    def flow_names(self) -> list[str]:
        return list(self.files.find(FLOWS))

    def loaders(self) -> list[Callable[[], object]]:
        """One for each definition, so that a linter reports every file's fault."""
        kinds: dict[str, Callable[[str], object]] = {
            APPRAISERS: self.appraiser,
            TYPES: self.artefact_type,
            EXTRACTORS: lambda name: load_extractor(self.files, self.vocabulary, name, None),
            CYCLES: self.cycle,
            FLOWS: self.flow,
        }
        each = [partial(load, name) for pattern, load in kinds.items() for name in self.files.find(pattern)]
        return [lambda: self._common_laws, lambda: self.vocabulary, *each]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary(self.files)

    def flow(self, name: str) -> Flow:
        file = self._file(FLOWS, name, "flow", None, ("name", "description"), "starting-cycles")
        starts = self._cycle_names(file.fields["starting-cycles"])
        if not starts:
            raise file.fields["starting-cycles"].error("`starting-cycles` is empty", "name the cycle that comes first")
        return Flow(name, file.text("name") or name, file.path, starts)

    def cycle(self, name: str, asker: Field | None = None) -> Cycle:
        if name not in self._cycles:
            self._cycles[name] = self._cycle(name, self._file(CYCLES, name, "cycle", asker, _CYCLE_KEYS, "output-type"))
        return self._cycles[name]

    def artefact_type(self, name: str, asker: Field | None = None) -> ArtefactType:
        if name not in self._types:
            path = self.files.require(TYPES, name, "artefact type", asker)
            file = self.files.read(path, ("id", "name", "description", "appraisers"), ("file-patterns",))
            patterns = file.fields["file-patterns"]
            if not patterns.texts():
                raise patterns.error("`file-patterns` is empty", 'list a glob, such as "src/**"')
            own_laws = self.files.find("artefacts/*/laws.md").get(name)
            self._types[name] = ArtefactType(
                id=name,
                patterns=Globs(patterns.texts(), tuple(read_globs(patterns, hidden=False))),
                definition=file.body,
                example=self.files.text(self.files.find("artefacts/*/example.md").get(name)).strip(),
                laws=(*self._common_laws, *parse_laws(self.files.text(own_laws), own_laws or "")),
                seats=self._seats(file.fields.get("appraisers")),
            )
        return self._types[name]

    def appraiser(self, name: str, asker: Field | None = None) -> Appraiser:
        file = self._file(APPRAISERS, name, "appraiser", asker, ("name", "description", "model"))
        if not file.body:
            raise file.fault("this appraiser has no personality", "say under the front matter how it reviews")
        return Appraiser(name, file.body, file.text("model"))

    @cached_property
    def _common_laws(self) -> list[Law]:
        return [
            law for path in self.files.find("laws/*.md").values() for law in parse_laws(self.files.text(path), path)
        ]

    def _file(
        self, kind: str, name: str, what: str, asker: Field | None, known: tuple[str, ...], *needs: str
    ) -> DefinitionFile:
        file = self.files.named(self.files.require(kind, name, what, asker), name, "id", known, needs)
        if not _ID.fullmatch(name):
            raise file.fault(f"`{name}` cannot be an id", "name the file with ASCII letters, digits and hyphens")
        return file

    def _seats(self, field: Field | None) -> tuple[Appraiser, ...]:
        fields = field.mapping(known=("count", "allowed")) if field else {}
        count = (fields["count"].integer() if "count" in fields else 0) or 3
        if count > APPRAISER_SEATS:
            raise fields["count"].error(f"the limit is {APPRAISER_SEATS} appraisers", "lower the count", "too-large")
        allowed = fields.get("allowed")
        names = sorted({*allowed.texts()}) if allowed and allowed.texts() else self.files.find(APPRAISERS)
        pool = [self.appraiser(name, allowed) for name in names]
        return tuple(islice(repeating(pool), count)) if pool else (REVIEWER,)

    def _cycle_names(self, field: Field) -> tuple[str, ...]:
        for name in field.texts():
            self.files.require(CYCLES, name, "cycle", field)
        return tuple(dict.fromkeys(field.texts()))

    def _cycle(self, name: str, file: DefinitionFile) -> Cycle:
        fields = file.fields
        output = self.artefact_type(file.text("output-type"), fields["output-type"])
        limit = fields.get("max-iterations") or fields.get("maxIterations")
        always, deadlock = file.flag("always-human-appraise", False), file.flag("deadlock-human-appraise", True)
        memory = fields["memory"].mapping(known=("read", "write")) if "memory" in fields else {}
        reads, writes = (
            self.vocabulary.entity_types(memory[key]) if key in memory else () for key in ("read", "write")
        )
        extractors = self._extractors(fields["assay"], writes) if "assay" in fields else ()
        usual = [FORGE, *([QUENCH] if output.validators else []), APPRAISE]
        stages = _stages(fields["stages"], name) if "stages" in fields else [f"{base}:{name}" for base in usual]
        if extractors and ASSAY not in map(base_of, stages):
            stages.insert(0, f"{ASSAY}:{name}")
        if always and HUMAN not in map(base_of, stages):
            stages.append(f"{HUMAN}:{name}")
        inputs = fields["inputs"].mapping(known=("type",), required=("artefacts",)) if "inputs" in fields else {}
        needed = inputs["artefacts"].texts() if inputs else ()
        if inputs and not needed:
            raise inputs["artefacts"].error("`artefacts` is empty", "list a type, or leave `inputs` out")
        models = fields["models"].mapping(known=(*BASES, "default")) if "models" in fields else {}
        return Cycle(
            id=name,
            name=file.text("name") or name,
            output=output,
            stages=tuple(stages),
            settings=Settings(name, limit.integer(minimum=1) if limit else 3, always, deadlock),
            text=file.body,
            inputs=tuple(self.artefact_type(one, inputs["artefacts"]) for one in needed),
            all_inputs="type" not in inputs or inputs["type"].choice("any-of", "all-of") == "all-of",
            targets=self._cycle_names(fields["targets"]) if "targets" in fields else (),
            models={stage: model.text() for stage, model in models.items()},
            extractors=extractors,
            reads=reads,
        )

    def _extractors(self, field: Field, writes: tuple[str, ...]) -> tuple[Extractor, ...]:
        names = field.mapping(known=(), required=("extractors",))["extractors"]
        extractors = tuple(load_extractor(self.files, self.vocabulary, name, names) for name in names.texts())
        if not extractors:
            raise names.error("`extractors` is empty", "name one, or leave `assay` out")
        for extractor in extractors:
            if beyond := [kind for kind in extractor.writes if kind not in writes]:
                message = f"the extractor `{extractor.name}` writes `{beyond[0]}`, which this cycle may not"
                raise names.error(message, "add it to the cycle's `memory.write`", "bad-definition")
        return extractors


def _stages(field: Field, cycle: str) -> list[str]:
    stages: list[str] = []
    for row in field.items():
        base, _, alias = row.text().partition(":")
        if (base := base.lower()) not in BASES:
            raise row.error(f"`{base}` is no kind of stage", nearest(base, BASES), "bad-definition")
        if (stage := f"{base}:{alias or cycle}") in stages:
            raise row.error(f"`{stage}` is listed twice", f"give one another alias: {base}:again", "bad-definition")
        stages.append(stage)
    if FORGE not in map(base_of, stages):
        raise field.error("`stages` has no forge, so nothing would be made", "list `forge` first", "bad-definition")
    return stages
