"""Plans for `Platformer`."""

FINISHED = 9000  # A score above it has the bonus.
# Nobody passes these two.
SPIKES = "\n S" + " " * 20 + "^" * 30 + "  G\n" + "#" * 60
WALL = "\n".join([" " * 20 + "#"] * 5 + [" S" + " " * 18 + "#   G", "#" * 30])

_LEDGES = [
    *("---  ", "  ---", "-- --", "---- ", " --- ", "- ---", "---  ", "-----"),
    *(" ----", "--- -", "  ---", "---- ", "-- --", " --- ", "---  "),
]

# Each needs one thing that running and jumping to the right lacks.
LEVELS = {
    # Hazards that end the episode a second and a half after the hero meets them.
    "pits": """


 S              ^^^          ^^^^^             ^^^^         ^^^^^          G
#######################   #############    ####################################
""",
    # The way on is a roof that can be reached only from far to the left.
    "dead end": """


                  ###################
            ---                     #
                                    #
        ---                         #
 S                                  #      G
##############################################
""",
    # It starts beside a wall. The stairs are to the left, where the reward stays at 0.
    "left of the start": """


        ---#######
                 #
    ---          #
                 #
 ---             #
               S #                  G
######################################
""",
    # Five screens tall.
    "tower": "\n\n                       G\n                ##########\n"
    + "".join(f"          #{ledge}#\n          #     #\n" for ledge in _LEDGES)
    + "             ---#\n S              #\n##########################\n",
    "loop": """


 S                           O            G
#############################################
""",
    "spin dash": """
                  #
                  #
                  #
                  #
                  #
 S                W            G
##################################
""",
    # Too wide to jump, and the ferry is on the far side when a hero who runs gets there.
    "ferry": """


   S                                G
##########~~~~~~~~~~~~~~~~~~~~~##########
""",
    "water": """

 S                                                G
############                               #########
############                           ---##########
############                               #########
############         ##              ----- #########
############   ^^^   ##     ^^^            #########
####################################################
""",
}
