# Written by cargo freia convert. Include it last, or name it in a last `-f`.
# Recipes then find stand-ins for the compilers first on their PATH, and those call the launcher.
freia_launch := $(lastword $(MAKEFILE_LIST))
freia_quoted = '$(subst ','\'',$1)'

# A compiler that is named by its path, as /opt/bin/gcc, has the stand-in freia@opt@bin@gcc.
freia_names = %cc %++ %clang gcc-% g++-% clang-% clang++-% %ccache
freia_is_path = $(and $(findstring /,$1),$(filter $(freia_names),$(notdir $1)),$(wildcard $1))
freia_is_kept = $(findstring @,$(abspath $1))$(word 2,$(abspath $1))$(filter %freia-support/cc,$1)
freia_stand_in = $(if $(freia_is_path),$(if $(freia_is_kept),,freia$(subst /,@,$(abspath $1))))
freia_stand_ins = $(strip $(foreach freia_word,$1,$(call freia_stand_in,$(freia_word))))
freia_swapped = $(foreach freia_word,$1,$(or $(call freia_stand_in,$(freia_word)),$(freia_word)))

freia_bin := $(shell sh $(dir $(freia_launch))stand-ins.sh $(call freia_quoted,$(PATH)) \
    $(foreach freia_word,$(call freia_stand_ins,$(CC) $(CXX) $(LD)),$(call freia_quoted,$(freia_word))))
ifeq ($(freia_bin),)
$(error the compilers cannot be put behind $(dir $(freia_launch))cc)
endif
override PATH := $(freia_bin):$(PATH)
export PATH

# The variable stays as lazy as it was, since its flags may depend on the target.
define freia_redirect
freia_$1 $(if $(filter simple,$(flavor $1)),:= $$($1),= $(value $1))
override $1 = $$(call freia_swapped,$$(freia_$1))
endef
$(foreach freia_tool,CC CXX LD,\
    $(if $(call freia_stand_ins,$($(freia_tool))),$(eval $(call freia_redirect,$(freia_tool)))))

# The makefile must not notice these files, nor try to remake them with a rule that matches anything.
freia_files := $(freia_launch) $(if $(freia_generated),GNUmakefile)
freia_goal := $(.DEFAULT_GOAL)
$(freia_files): ;
.DEFAULT_GOAL := $(freia_goal)
MAKEFILE_LIST := $(filter-out $(freia_files),$(MAKEFILE_LIST))
