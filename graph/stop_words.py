"""The words of the common languages that say nothing about a photo.

Published lists hold "fire", "home" and "people", and one language's article is another's subject:
"sea", "war", "car", "door", "hat". So these are only articles, prepositions, conjunctions, pronouns
and forms of "to be", less those that name a thing in another language.
"""

from functools import cache

_BY_LANGUAGE = {
    "English": """a about above across after against all along also am among an and any are around
        as at be been before behind being below beside between both but by did do does during each
        for from had has have he her here him his how i if in inside into is it its just me my near
        no nor not of off on onto or our out over she so some such than that the their them then
        there these they this those through to too toward towards under until up upon us very was we
        were what when where which while who whose why with within without you your""",
    "German": """aber als am an auch auf aus bei beim bis das dass dem den der des die dies diese
        dieser durch ein eine einem einen einer eines er es für gegen hinter ich ihr ihre im in ins
        ist mein meine mit nach neben nicht oder ohne sein seine sich sie sind über um und unser
        unter vom von vor wie wir zu zum zur zwischen""",
    "French": """à au aux avec ce ces cette chez d dans de des du elle en entre est et il ils je l
        la le les leur ma mes mon ne nos notre nous ou où par pas pour près que qui sa sans ses sont
        sous sur un une vers votre vous""",
    "Spanish": """a al como con de del desde e el ella en entre es esta este hacia hasta la las lo
        los mi mis muy o para pero por que se sin sobre su sus tras un una unas unos y yo""",
    "Portuguese": """à ao aos as às com da das de do dos e é em entre meu minha na nas no nos num
        numa o os ou para pela por que sem seu sob sobre sua um uma""",
    "Italian": """a agli ai al all alla alle allo che con da dal dalla degli dei del dell della
        delle dello di e è ed fra gli i il in la le lo mia mio nei nel nell nella nelle non o per
        senza sopra sotto su sui sul sull sulla tra un una uno""",
    "Dutch": """aan bij dat de deze dit een en het hij ik in is met mijn naar niet of om onder op te
        tot tussen uit voor wij zij zijn""",
    "Scandinavian": """af att av det eller en er ett etter efter fra från för hos i ikke inte jag
        jeg med och og om på som til till ved är""",
    "Finnish": "ei että ja kanssa kuin mutta on ovat",
    "Polish": "ale dla do i jest na nad nie od oraz po przez przy się w we z za ze",
    "Czech": "a do je jsou k ke na nad nebo od před přes s se u v ve z za ze",
    "Romanian": "cu de din în la pe pentru și şi",
    "Hungarian": "a az egy és hogy nem vagy",
    "Turkish": "bir bu da de gibi için ile ve veya",
    "Indonesian": "dan dari dengan di ini itu ke pada untuk yang",
    "Greek": "από για ένα η και με μια ο οι σε στα στη στην στο στον τα τη την της το τον του των",
    "Russian": """а без в во для до за и из или к как мой моя мы на над не но о об около он она они
        от перед по под при с со у через что это я""",
    "Ukrainian": "або біля від з і із й під та це що",
    "Arabic": "إلى الى أو التي الذي على عن في مع من هذا هذه و",
    "Persian": "از است این با برای به در را که",
    "Hebrew": "או את אל זה עם על של",
    "Hindi": "एक और का की के को पर में यह से है हैं",
    "Thai": "กับ ของ จาก ที่ และ ใน",
    "Chinese": "的 了 和 与 與 及 或 在 是 这 這 那",
    "Japanese": "から が この その で です と に の は へ まで も や を",
    "Korean": "그 그리고 및 에 에서 와 의",
}

# What people call a photo. In a collection of photos it tells none from another.
_PHOTO_WORDS = """photo photos photograph photographs photography picture pictures pic pics image
    images shot shots snapshot snapshots foto fotos fotografie fotografien bild bilder aufnahme
    aufnahmen photographie photographies fotografía fotografías fotografia fotografias imagen
    imágenes imagem imagens immagine immagini afbeelding zdjęcie zdjęcia fotoğraf фото фотография
    фотографии φωτογραφία صورة صور 写真 画像 照片 图片 圖片 相片 사진"""
PHOTO_WORDS = frozenset(_PHOTO_WORDS.split())


@cache
def stop_words() -> frozenset[str]:
    """The function words of all these languages, both lower-cased and casefolded."""
    words = " ".join(_BY_LANGUAGE.values())
    return frozenset(f"{words} {words.casefold()}".split())
