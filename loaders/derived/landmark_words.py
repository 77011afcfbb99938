"""The words by which the name of a sight or a natural feature is told from a photo's subject."""

from graph.text import any_of

# These are written apart from the rest of a name, so a run-together tag can be split at them.
FIRST_APART = """mount lake fort cape saint abbaye basilica castillo catedral cathedrale cattedrale
    chateau chiesa eglise fontana iglesia igreja monasterio mosteiro palacio palazzo parque piazzale
    piazza playa plaza praia puente"""
LAST_APART = """nationalpark nationalmonument statepark visitorcenter abbey basilica beach
    campground canyon castle cathedral creek falls fjord gardens geyser glacier harbor harbour
    island lagoon lake lodge meadows memorial monastery museum overlook palace river road square
    station street temple tower trail valley"""
# These close a name, as in "Hyde Park" and "Frauenkirche".
_LAST = f"""{LAST_APART} airport arch avenue bay bridge camp cemetery center centre chapel church
    cove dam fountain garden gate gorge hall hill inlet lighthouse market monument park pass peak
    pier point ridge shrine springs stadium theatre university zoo
    allee bahnhof berg brucke brunnen burg denkmal friedhof galerie garten hafen halle haus
    kathedrale kirche kloster markt palais palast passage platz schloss stadion strasse terrasse
    theater turm ufer brug gracht kerk plein foss kirke kyrka slott torget"""
_LAST_UNSPACED = "寺 神社 神宮 城 公園 公园 駅 站 山 湖 橋 桥 塔 宮 宫 滝 島 岛 館 馆 공원 궁 역"
# These open one, as in "Piazza Navona" and "Tower of London".
_FIRST = f"""{FIRST_APART} abbeyof castleof cathedralof churchof monasteryof museumof palaceof
    templeof towerof bahnhof kloster schloss jardin musee palais placed pontd campod castel duomo
    lagod museo museu parco praca puerta quinta reggia torred villa
    гора озеро парк площадь собор храм μονη ναοσ παραλια"""
# With one of those, these make a kind of thing, as in "waterfalls", or a word such as "compass".
_KINDS = """amusement art bell bier bus car christmas church city clock com con dirt eis flea hoch
    ice mon national off old par park rail railway rese screwd snowf state theme town train tram
    treppen view visitor water weihnachts wein"""


# Each reads a `name_key`. A landmark word alone, such as "church", names nothing in particular.
LANDMARK = "|".join(
    [
        f"^.{{3,}}{any_of(_LAST)}(?:of.{{3,}})?$",
        f"^{any_of(_FIRST)}.{{3,}}$",
        f".{any_of(_LAST_UNSPACED)}$",
    ]
)
GENERIC = f"^{any_of(_KINDS)}?{any_of(_LAST)}s?$|^(?:mountain|village|lakes|fortress|fortif|fortun)"
