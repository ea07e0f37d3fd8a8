"""The tools that a folder of embeddings adds."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from kgnli.assistant import answers
from kgnli.assistant.answers import Brief, Briefs
from kgnli.assistant.tools import TOOLS, Name, Tool
from kgnli.retriever import Retriever

if TYPE_CHECKING:
    from kgnli.link_prediction import Embeddings

Word = Annotated[str, Field(min_length=1, max_length=500)]
Rounded = Annotated[float, AfterValidator(lambda number: round(number, 3))]
Count = Annotated[int, Field(ge=1, le=20, description="The most to give.")]


class SimilarEntity(BaseModel):
    id: Brief
    name: Brief
    type: Brief | None = None
    cosine: Rounded


class Similar(answers.Answer):
    similar: list[SimilarEntity]


class Prediction(BaseModel):
    predicted: bool = Field(description="Always true: the graph does not state this.")
    head: Brief
    relation: Brief
    tail: Brief
    head_id: Brief
    tail_id: Brief
    probability: Rounded | None = Field(default=None, description="That it is the missing answer, if one is missing.")
    support: Briefs = Field(default=[], description="Stated facts that join its two ends.")


class Predictions(answers.Answer):
    predictions: list[Prediction]


class EmbeddingTool(Tool):
    @abstractmethod
    def look_up(self, embeddings: "Embeddings") -> answers.Answer: ...

    def answer(self, retriever: Retriever, embeddings: "Embeddings | None" = None) -> answers.Answer:
        assert embeddings, "such a tool is offered only with embeddings"
        stale = embeddings.check(retriever.graphs)
        found = self.look_up(embeddings)
        found.note = " ".join(filter(None, (found.note, stale))) or None
        return found


class SimilarEntities(EmbeddingTool):
    """List the entities whose place in the graph is most like one entity's."""

    tool_name = "similar_entities"
    gives = Similar

    entity: Name
    type: Word | None = Field(default=None, description="Only this type.")
    k: Count = 10

    def look_up(self, embeddings: "Embeddings") -> Similar:
        found = embeddings.similar(self.entity, self.k, self.type)
        listed = [SimilarEntity(**each._asdict()) for each in found]
        return answers.longest_page(len(listed), lambda count: Similar(similar=listed[:count], note=found.note))


class PredictFacts(EmbeddingTool):
    """Guess facts that the knowledge graph does not state. They are predictions: never present one as a fact."""

    tool_name = "predict_facts"
    gives = Predictions

    entity: Name
    relation: Word | None = Field(default=None, description="By default, those that entities like it have.")
    direction: Literal["out", "in", "both"] = Field(default="both", description="`out`: the entity is the head.")
    k: Count = 5

    def look_up(self, embeddings: "Embeddings") -> Predictions:
        if self.relation:
            found = embeddings.complete(self.entity, self.relation, self.k, self.direction)
        else:
            found = embeddings.missing(self.entity, self.k)
        listed = [Prediction(**each._asdict()) for each in found]
        return answers.longest_page(len(listed), lambda count: Predictions(predictions=listed[:count], note=found.note))


def tools_for(embeddings: "Embeddings | None") -> dict[str, type[Tool]]:
    return TOOLS | {tool.tool_name: tool for tool in ((SimilarEntities, PredictFacts) if embeddings else ())}
