"""The words that the demo's names, titles and tags are made of."""

from dataclasses import dataclass


def _list(text: str) -> tuple[str, ...]:
    return tuple(text.split(", "))


@dataclass(frozen=True)
class Theme:
    """A kind of photo. Its nouns are tags, commonest first, and with an adjective rare ones."""

    subjects: tuple[str, ...]
    nouns: tuple[str, ...]
    adjectives: tuple[str, ...]


def _theme(subjects: str, nouns: str, adjectives: str) -> Theme:
    return Theme(_list(subjects), _list(nouns), _list(adjectives))


THEMES = {
    "temple": _theme(
        "Doric columns, The colonnade, Marble ruins, An old sanctuary, What still stands",
        "ruins, columns, marble, archaeology, sanctuary, antiquity, pediment, frieze, colonnade, "
        "altar, portico, statue, relief, inscription, excavation, pedestal",
        "ancient, doric, classical, archaic, fallen, weathered, sacred, carved, broken, restored, "
        "hellenistic, roman, famous, forgotten",
    ),
    "village": _theme(
        "White houses, Blue domes, The upper village, Rooftops, Houses above the sea",
        "whitewash, dome, alley, rooftops, bougainvillea, chapel, doorway, stairs, terrace, "
        "balcony, shutters, courtyard, taverna, square, cats, flowerpots",
        "white, blue, narrow, cycladic, sleepy, sunlit, painted, tiny, hidden, bright, "
        "traditional, cliffside, charming, shady",
    ),
    "sunset": _theme(
        "Last light, The sun goes down, Evening sail, Islands in the haze, A burning sky, "
        "Homeward, The end of the day, A path of gold, Low sun, Evening calm, Worth the wait",
        "sea, sky, horizon, clouds, silhouette, reflection, afterglow, evening, islands, "
        "twilight, sunbeams, haze, seascape, coastline, panorama, colours",
        "golden, crimson, fiery, purple, glowing, pink, dramatic, amber, fading, calm, "
        "romantic, endless, violet, orange",
    ),
    "beach": _theme(
        "Parasols, A quiet cove, Turquoise water, Down by the water, The long beach",
        "sea, sand, swimming, cove, waves, parasol, lagoon, pebbles, shore, cliffs, snorkelling, "
        "summer, shallows, dunes, surf, seashells",
        "turquoise, empty, warm, secluded, crystal, emerald, wild, sunny, remote, perfect, "
        "sheltered, sparkling, lazy, tropical",
    ),
    "harbour": _theme(
        "Fishing boats, The waterfront, Moored boats, The old port, Back from the sea",
        "boats, sea, waterfront, sailing, quay, fishermen, marina, caique, nets, yacht, ferry, "
        "pier, anchor, masts, seagulls, lighthouse",
        "venetian, colourful, busy, wooden, little, moored, rusty, peaceful, salty, local, "
        "lively, pastel, early, picturesque",
    ),
    "windmill": _theme(
        "Windmills, Sails in the wind, The old mills, Mills on the ridge, The meltemi",
        "sails, meltemi, thatch, hilltop, millstone, whitewash, breeze, landmark, spokes, canvas, "
        "barley, fields, heritage, drystone, granary, countryside",
        "aegean, rustic, windswept, old, lonely, iconic, simple, humble, dusty, rural, island, "
        "timeless, sturdy, preserved",
    ),
    "castle": _theme(
        "The ramparts, Towers and walls, The citadel, Battlements, The old fortress",
        "fortress, ramparts, tower, history, citadel, battlements, gate, bastion, walls, cannon, "
        "moat, dungeon, turret, archway, stonework, banner",
        "medieval, frankish, ottoman, mighty, ruined, massive, crumbling, coastal, genoese, "
        "outer, imposing, abandoned, crusader, northern",
    ),
    "monastery": _theme(
        "Cloister on the rock, Between rock and sky, The hermitage, Red roofs, High retreat",
        "church, rocks, cloister, frescoes, icons, pilgrimage, belfry, monks, hermitage, candles, "
        "mosaic, refectory, pinnacle, cypress, cupola, crypt",
        "byzantine, orthodox, holy, silent, perched, solitary, serene, gilded, lofty, mystic, "
        "solemn, austere, secret, venerable",
    ),
    "mountain": _theme(
        "The summit ridge, Snow on the peaks, Above the firs, High country, The way up",
        "hiking, summit, ridge, forest, snow, trail, gorge, peaks, valley, refuge, plateau, firs, "
        "climbing, scree, stream, wilderness",
        "alpine, misty, rugged, steep, high, frozen, rocky, distant, majestic, vast, cloudy, "
        "untouched, autumn, western",
    ),
    "butterfly": _theme(
        "Open wings, A resting butterfly, Meadow visitor, Among the flowers, Basking",
        "macro, wildlife, wings, meadow, insect, wildflowers, nature, thistle, nectar, thyme, "
        "lepidoptera, pollen, orchid, caterpillar, blossom, eyespots",
        "delicate, spotted, rare, vivid, fragile, endemic, yellow, spring, tender, graceful, "
        "native, fresh, speckled, beautiful",
    ),
}

# One word with two meanings: the god of some temples, and a butterfly of the high mountains.
AMBIGUOUS = "apollo"
APOLLO_SUBJECTS = {
    "temple": _list("Temple of Apollo, Columns of Apollo, Sanctuary of Apollo"),
    "butterfly": _list("Apollo butterfly, A resting Apollo, Apollo on the wing"),
}

# The tag for each light, and how a title says it.
LIGHTS = {
    "dawn": "at dawn",
    "morning": "in the morning",
    "noon": "at noon",
    "golden hour": "in golden light",
    "dusk": "at dusk",
}

FIRST_NAMES = _list(
    "Ana, Nikos, Maria, Eleni, Yannis, Sofia, Kostas, Irene, Petros, Daphne, Stavros, Zoe, Alexis, "
    "Thalia, Manos, Chloe, Lukas, Emma, Hugo, Ingrid, Marco, Giulia, Pablo, Lucia, Tomas, Freya, "
    "Omar, Leila, Kenji, Yuki, Ravi, Priya, Liam, Nora, Felix, Clara, Ivan, Olga, Emre, Selin, "
    "Noah, Maya, Oscar, Alice, Jonas, Greta, Mateo, Ines, Chen, Mei, Kofi, Amara, Sven, Hanna, Theo"
)
INITIALS = "KMPSDLTV"
CLUBS = _list(
    "{} lovers, Best of {}, {} photo club, {} in pictures, Friends of {}, {} every day, {} views"
)
