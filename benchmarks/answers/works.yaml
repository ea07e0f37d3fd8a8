# Made-up graphs of works and those who made them, from which works.py composes questions. All of it is model-written.
# things: what a work is called. An agent: its nouns; what it did; and what was done, where that differs.
# `<relation` leads from the agent to the work. An attribute: its nouns; its values; and questions for it.
books:
  things: book|novel|title
  agents: {authored_by: author|novelist; authored|penned, illustrated_by: illustrator; illustrated|drew; illustrated|drawn, has_translator: translator; translated}
  attributes:
    publication_year: "publication year|publication date|year of publication; years; when was {} published|when did {} come out|{} was published in which year"
    has_subject: "subject|topic|theme; grief|sailing|chess|exile|farming|whales|money|old maps; what is {} about|what is {} concerned with"
    in_format: "format|binding; Hardback|Paperback|Audio|Large Print; what format is {} in|{} comes in which format"
albums:
  things: album|record
  agents: {produced_by: producer; produced, featured_singers: singer|vocalist; sang on|featured on; sung, <mixed: mixer; mixed}
  attributes:
    issue_year: "year of issue|issue date; years; when was {} issued|what year did {} appear|{} was issued when"
    has_style: "style|kind|type; Jazz|Folk|Reggae|Punk|Soul|Techno|Blues; what kind of music is {}|what sort of record is {}"
    has_keywords: "keywords|labels|terms; road trip|rain|protest|summer|heartbreak|night; how is {} labelled"
paintings:
  things: painting|picture|canvas
  agents: {<painted: painter|artist; painted, restored_by: restorer; restored, owner: owner|collector; owned}
  attributes:
    completed: "completion year|date of completion; years; when was {} completed|in what year was {} finished"
    medium: "medium|material; Oil|Tempera|Watercolour|Acrylic|Charcoal; what is {} made of|which medium is used in {}"
    in_museum: "museum|gallery; Prado|Louvre|Uffizi|Tate|Hermitage; where does {} hang|which museum is {} in"
papers:
  things: paper|article|study
  agents: {reviewed_by: reviewer|referee; reviewed|refereed, editor: editor; edited, listed_contributors: contributor; contributed to|worked on; contributed}
  attributes:
    year: "year|date; years; when did {} appear|when was {} printed"
    has_field: "field|discipline|area; Optics|Ecology|Algebra|Genetics|Geology; what field is {} in|{} belongs to which discipline"
    has_topics: "topics|themes; lasers|soil|primes|mutation|volcanoes|bees; what is {} about|which topics does {} cover"
games:
  things: game|video game
  agents: {designed_by: designer|creator; designed|created, programmed_by: programmer|coder; programmed|coded, voiced_performers: performer; performed in|appeared in; voiced}
  attributes:
    launch_year: "launch year|launch date; years; when did {} launch|when was {} launched|{} was launched in which years"
    has_category: "category|type|kind; Puzzle|Racing|Strategy|Shooter|Platformer; what kind of game is {}|what type is {}"
    has_review_score: "score|review score; poor|fair|great|superb; how good is {}|what do people think of {}"
buildings:
  things: building|tower
  agents: {architect: architect; planned, built_by: builder|contractor; built|constructed, <financed: financier|backer; financed|funded}
  attributes:
    openingYear: "opening year|opening date; years; when did {} open|when was {} opened"
    locatedIn: "city|location; Oslo|Lima|Porto|Accra|Hanoi|Quito; where is {}|which city is {} located in"
    hasUse: "use|purpose; offices|housing|worship|storage|teaching; what is {} used for"
recipes:
  things: dish|recipe|meal
  agents: {invented_by: inventor; invented|devised, cooked_by: cook|chef; cooked|prepared, has_tasters: taster; tasted}
  attributes:
    first_served: "year; years; when was {} first served"
    has_cuisine: "cuisine|type; Thai|Greek|Creole|Basque|Persian; what kind of food is {}|{} is part of which cuisine"
    has_ingredients: "ingredients; lentils|saffron|cod|plums|barley|leeks; what is in {}|what does {} contain"
podcasts:
  things: show|podcast|programme
  agents: {hosted_by: host|presenter; hosted|presented, invited_guests: guest; guested on|appeared on; visited, <sponsored: sponsor; sponsored}
  attributes:
    broadcast_year: "broadcast year|air date; years; when did {} air|when was {} broadcast"
    in_dialect: "dialect|accent; Scots|Cockney|Texan|Geordie; what dialect is spoken in {}|what dialect is {} in"
    has_themes: "themes|subjects; crime|gardening|physics|opera|football; what is {} about|what does {} discuss"
plays:
  things: play|production|piece
  agents: {staged_by: stager; staged, choreographer: choreographer; choreographed, cast_dancers: dancer; danced in; danced}
  attributes:
    premiere_year: "premiere year|premiere date; years; when did {} premiere|{} premiered when"
    has_form: "form|kind|sort; Farce|Tragedy|Ballet|Mime|Revue; what kind of play is {}|what sort of piece is {}"
    has_popularity: "popularity; obscure|known|famous; how well known is {}|how popular is {}"
software:
  things: library|package|program
  agents: {MAINTAINED_BY: maintainer; maintained, DEVELOPED_BY: developer; developed, <TESTED: tester; tested}
  attributes:
    CREATED_IN: "creation year|creation date; years; when was {} created"
    LICENCE: "licence; Permissive|Copyleft|Proprietary; what licence is {} under"
    RUNS_ON: "platform|system; Linux|Windows|Android|Solaris; what does {} run on|which platforms does {} support"
