# Written by cargo freia convert. Include it last, with FREIA_SUPPORT set to the path of this folder.
# It puts the launcher before whichever compilers the makefile has chosen.
freia_space := $(subst ,, )
freia_launcher := sh $(subst $(freia_space),\$(freia_space),$(CURDIR))/$(FREIA_SUPPORT)/cc
freia_is_ours = $(findstring freia-support/cc,$1)$(findstring freia cc,$(subst ',,$(subst ",,$1)))
freia_launched = $(if $(freia_is_ours),,$(freia_launcher) )$1

override CC := $(call freia_launched,$(CC))
override CXX := $(call freia_launched,$(CXX))
ifneq ($(filter %cc %++ %clang,$(LD)),)
override LD := $(call freia_launched,$(LD))
endif
