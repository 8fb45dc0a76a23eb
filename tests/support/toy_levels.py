"""Plans for `Platformer`. Each needs one thing that running and jumping to the right lacks."""

LEVELS = {
    # Hazards that end the episode a second and a half after the hero meets them.
    "pits": """


 S              ^^^          ^^^^^             ^^^^         ^^^^^          G
#######################   #############    #############################
""".replace("G\n#", "G\n#######"),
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
    "tower": "\n\n                       G\n"
    + "                ##########\n"
    + "".join(
        f"          #{'---  ' if n % 2 else '  ---'}#\n          #     #\n" for n in range(15)
    )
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
    # Too wide to jump.
    "ferry": """


 S                                          G
################~~~~~~~~~~~~~~~~~##############
""",
    "water": """

 S                                                G
############                               #########
############                           ---##########
############                               #########
############         ##             ---    #########
############   ^^^   ##     ^^^            #########
####################################################
""",
}
