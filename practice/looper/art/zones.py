"""What sets each zone's look apart, and the further backdrops that WildZone may draw."""

from typing import NamedTuple


class Zone(NamedTuple):
    name: str
    backdrop: tuple[str, str, str]  # Its sky, far band and near band.
    backdrop_colours: str
    texture: str
    tree: str
    thicket: str
    ground_colours: str


ZONES = (  # In the order of the enum in level.h.
    Zone("Orchard", ("clouds", "hills", "trees"),
         "357 467 567 677 777 667 465 575 243 353 000 000 774 746 777",
         "roots", "apple", "bush",
         "210 421 532 671 451 230 130 250 471 210 421 730 333 555 777"),
    Zone("Canyon", ("sun", "mesas", "dunes"),
         "534 644 753 764 777 775 533 644 422 533 000 000 753 642 531",
         "strata", "cactus", "reeds",
         "410 631 742 775 763 520 131 242 663 210 421 736 333 555 777"),
    Zone("Lagoon", ("clouds", "peaks", "sea"),
         "256 366 477 677 777 577 355 566 146 577 000 000 777 467 257",
         "scales", "palm", "reeds",
         "321 543 654 776 764 432 031 152 372 320 531 310 333 555 777"),
    Zone("Candy", ("stars", "domes", "scallops"),
         "203 314 425 536 777 667 435 657 324 546 000 000 777 773 747",
         "wafer", "lolly", "bush",
         "420 642 753 777 756 613 144 366 777 556 777 713 333 555 777"),
    Zone("Mill", ("girders", "chimneys", "sheds"),
         "111 121 232 342 333 011 122 233 011 222 000 000 770 640 420",
         "rivets", "lamp", "fence",
         "222 444 666 772 650 110 111 444 666 222 555 720 774 650 321"),
    Zone("Spire", ("stars", "towers", "battlements"),
         "001 002 013 124 777 556 012 224 001 113 000 000 775 553 332",
         "masonry", "banner", "column",
         "123 345 456 677 466 122 300 511 733 334 556 771 774 752 741"),
    Zone("Gale", ("wisps", "clouds", "billows"),
         "147 257 367 577 777 667 667 777 556 777 000 000 777 667 776",
         "weave", "vane", "mist",
         "320 540 762 477 165 032 133 355 777 321 543 721 333 555 777"),
    Zone("Ember", ("fangs", "craters", "shards"),
         "100 200 310 520 777 000 210 620 100 410 000 000 771 740 610",
         "basalt", "burnt", "crystals",
         "112 223 620 666 444 111 401 612 754 000 111 720 771 740 610"),
)  # fmt: skip
SEEN_ZONES = 6  # The others appear in no training list, and WildZone draws none of their art.

WILD_BACKDROPS = (
    ("plain", "hills", "dunes"),
    ("sun", "peaks", "trees"),
    ("clouds", "chimneys", "battlements"),
    ("stars", "mesas", "sea"),
    ("plain", "sea", "sea"),
    ("girders", "towers", "scallops"),
    ("clouds", "trees", "hills"),
    ("sun", "domes", "sheds"),
)
