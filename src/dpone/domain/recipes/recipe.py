"""A recipe with its whole closure, checked, and what it expands to for one pipeline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self, cast

import attrs

from dpone.domain import wording
from dpone.domain.errors import Code, Location, Problems
from dpone.domain.recipes.artifacts import ComponentFile, ProfileFile, RecipeFile
from dpone.domain.recipes.codes import RecipeCode
from dpone.domain.recipes.expansion import Values, expand, require_declarative
from dpone.domain.recipes.parameters import Parameter
from dpone.domain.recipes.pins import Artifact
from dpone.domain.recipes.safety import require_plain_key, require_plain_value
from dpone.domain.tree import Map, Placed, locate, planted


@attrs.frozen
class Answer:
    """A value that a pipeline gives to a parameter, and where it was written."""

    value: str | None
    at: Location


def answers_in(tree: Map | None) -> dict[str, Answer]:
    if not tree:
        return {}
    answers = {}
    for name, value in tree.items():
        at = locate(tree, name)
        require_plain_key(name, RecipeCode.ANSWERS_UNSAFE, at)
        if isinstance(value, dict | list):
            raise RecipeCode.PARAMETER_INVALID.error(
                f"The answer {wording.shown(wording.key(name))} is not a single value.",
                fix="Write one; put commas between the columns of a key.",
                at=at,
            )
        answers[name] = Answer(value, at)
    return answers


@attrs.frozen(kw_only=True)
class Recipe:
    """One that a plugin offers has no `closure`, and a scaffold writes it out in full.

    `sha256` is the digest of its data. `plugin` is its name, unless that is built in.
    """

    ref: str
    description: str | None
    parameters: Mapping[str, Parameter]
    required: tuple[str, ...]
    allowed: tuple[str, ...]
    processes: tuple[Map, ...]
    domain: str | None = None
    profiles: Mapping[str, ProfileFile] = attrs.field(factory=dict)
    default_profile: str | None = None
    closure: tuple[Artifact, ...] = ()
    plugin: str | None = None
    sha256: str = ""

    @property
    def pinned_ref(self) -> str:
        """What names exactly this recipe to `--recipe`."""
        return f"{self.ref}@{self.sha256}" if self.plugin else self.ref

    @classmethod
    def offered(
        cls,
        name: str,
        description: str,
        parameters: Mapping[str, Parameter],
        processes: Sequence[Mapping[str, object]],
    ) -> Self:
        """A plugin's recipe. A pipeline may set any of its parameters."""
        trees = tuple(cast(Map, planted(process, Location(name))) for process in processes)
        require_declarative(trees, parameters)
        return cls(
            ref=name,
            description=description,
            parameters=parameters,
            required=tuple(key for key, p in parameters.items() if p.broken_by(None)),
            allowed=tuple(parameters),
            processes=trees,
        )

    @classmethod
    def published(
        cls,
        file: Placed[RecipeFile],
        profiles: Sequence[Placed[ProfileFile]],
        components: Sequence[Placed[ComponentFile]],
        closure: tuple[Artifact, ...],
    ) -> Self:
        """Raise unless the files make sense together."""
        said, schema = file.value, file.value.parameter_schema
        recipe = cls(
            ref=said.ref,
            description=said.description,
            parameters=schema.properties,
            required=schema.required,
            allowed=said.override_allowlist,
            processes=tuple(tree for component in components for tree in component.value.processes),
            domain=said.domain,
            profiles={profile.value.ref: profile.value for profile in profiles},
            default_profile=said.default_profile_ref,
            closure=closure,
        )
        problems = Problems()
        for name, parameter in schema.properties.items():
            with problems.gathered():
                at = file.at("parameter_schema", "properties", name)
                recipe._require_valid(name, parameter.default, at, _IN_ARTIFACT, nullable=True)
        named = [(name, file.at("parameter_schema", "required")) for name in schema.required]
        named += ((name, file.at("override_allowlist")) for name in recipe.allowed)
        for profile in profiles:
            named += (
                (name, profile.at("locked_parameters")) for name in profile.value.locked_parameters
            )
            with problems.gathered():
                recipe._require_fitting(profile)
        for name, at in named:
            with problems.gathered():
                recipe._parameter(name, at, RecipeCode.INVALID)
        with problems.gathered():
            require_declarative(recipe.processes, recipe.parameters)
        if not recipe.processes:
            cause = "The components hold no process."
            problems.append(
                RecipeCode.INVALID.problem(cause, fix="Add one.", at=file.at("components"))
            )
        problems.raise_any()
        return recipe

    def profile(self, ref: str | None, at: Location | None) -> ProfileFile | None:
        """The profile that is asked for, or else the default one."""
        ref = ref or self.default_profile
        if ref and ref not in self.profiles:
            raise RecipeCode.NOT_FOUND.error(
                f"`{self.ref}` has no profile {wording.shown(ref)}.",
                fix=wording.choose(ref, self.profiles, "It takes none."),
                at=at,
            )
        return self.profiles[ref] if ref else None

    def defaults(self, profile: ProfileFile | None) -> dict[str, str | None]:
        own = {name: parameter.default for name, parameter in self.parameters.items()}
        return own | dict(profile.values) if profile else own

    def resolve(
        self, profile: ProfileFile | None, answers: Mapping[str, Answer], at: Location | None
    ) -> dict[str, str | None]:
        """Defaults, then the profile's values, then the answers that are allowed."""
        problems = Problems()
        for name, answer in answers.items():
            with problems.gathered():
                self._require_valid(name, answer.value, answer.at, _IN_ANSWER)
                if name not in self.allowed:
                    allowed = wording.listed(self.allowed, 12) or "nothing"
                    locked = profile and name in profile.locked_parameters
                    raise RecipeCode.OVERRIDE_FORBIDDEN.error(
                        f"`{name}` is locked by the profile `{profile.ref}`."
                        if profile and locked
                        else f"`{self.ref}` does not let a pipeline set `{name}`.",
                        fix=f"Remove it. It may set: {allowed}.",
                        at=answer.at,
                    )
        problems.raise_any()
        values = self.defaults(profile) | {name: answer.value for name, answer in answers.items()}
        for name in self.required:
            if values[name] is None and self.parameters[name].broken_by(None):
                raise RecipeCode.PARAMETER_INVALID.error(
                    f"`{self.ref}` needs a value for `{name}`.",
                    fix="Give it under `recipe.parameters`, or with `--answers FILE`.",
                    at=at,
                )
        return values

    def expand(
        self, values: Mapping[str, str | None], pipeline_id: str, domain: str | None
    ) -> list[Map]:
        filled: Values = {
            "$param": {
                name: self.parameters[name].expanded(value) for name, value in values.items()
            },
            "$context": {"pipeline_id": pipeline_id, "domain": domain},
        }
        return [cast(Map, expand(process, filled)) for process in self.processes]

    def closure_with(self, profile: ProfileFile | None) -> Iterable[Artifact]:
        """The artifacts that shape one pipeline: the other profiles do not."""
        chosen = profile.ref if profile else None
        return (a for a in self.closure if a.kind != "profile" or a.ref == chosen)

    def _parameter(self, name: str, at: Location, code: Code) -> Parameter:
        if name not in self.parameters:
            raise code.error(
                f"`{self.ref}` has no parameter {wording.shown(wording.key(name))}.",
                fix=wording.choose(name, self.parameters),
                at=at,
            )
        return self.parameters[name]

    def _require_valid(
        self,
        name: str,
        value: str | None,
        at: Location,
        codes: tuple[Code, Code],
        nullable: bool = False,
    ) -> None:
        unsafe, invalid = codes
        require_plain_key(name, unsafe, at)
        require_plain_value(value or "", unsafe, at)
        rule = self._parameter(name, at, invalid).broken_by(value)
        if rule and not (nullable and value is None):
            raise invalid.error(f"The value of `{name}` is not valid.", fix=f"Write {rule}.", at=at)

    def _require_fitting(self, profile: Placed[ProfileFile]) -> None:
        for name, value in profile.value.values.items():
            self._require_valid(name, value, profile.at("values", name), _IN_ARTIFACT)
        for name in profile.value.locked_parameters:
            if name in self.allowed:
                raise RecipeCode.INVALID.error(
                    f"`{name}` is locked here, and is on the allowlist of `{self.ref}`.",
                    fix="Take it off one of the two lists.",
                    at=profile.at("locked_parameters"),
                )


# The codes for an unsafe value and for an invalid one, by where it stands.
_IN_ARTIFACT = (RecipeCode.ARTIFACT_UNSAFE, RecipeCode.INVALID)
_IN_ANSWER = (RecipeCode.ANSWERS_UNSAFE, RecipeCode.PARAMETER_INVALID)
