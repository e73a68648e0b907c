AC_INIT([mcp-sockd], [0.2.0])
AC_CONFIG_SRCDIR([src/config.mk.in])
AC_CONFIG_HEADERS([config.h:src/config.h.in])
AC_CONFIG_FILES([config.mk:src/config.mk.in])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE

PKG_CHECK_MODULES([DEPS], [libevent_core >= 2.1.8 jansson >= 2.11 libmd])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [],
  [AC_MSG_NOTICE([Check was not found: it is needed for "make check" only])])
AC_CHECK_HEADERS([uthash.h utlist.h], [],
  [AC_MSG_ERROR([$ac_header was not found: install uthash (uthash-dev on Debian)])])
AC_CHECK_FUNCS([closefrom])

dnl TRY_FLAG(VARIABLE, FLAG) appends FLAG to VARIABLE if a program builds with it, without warnings.
AC_DEFUN([TRY_FLAG], [
  AC_MSG_CHECKING([whether $CC accepts $2])
  saved_CFLAGS=$CFLAGS
  CFLAGS="$CFLAGS -Werror $2"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <string.h>]])],
    [AC_MSG_RESULT([yes]); $1="$$1 $2"], [AC_MSG_RESULT([no])])
  CFLAGS=$saved_CFLAGS
])
TRY_FLAG([HARDEN_CFLAGS], [-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2])
TRY_FLAG([HARDEN_CFLAGS], [-fstack-protector-strong])
TRY_FLAG([HARDEN_CFLAGS], [-fstack-clash-protection])
TRY_FLAG([HARDEN_CFLAGS], [-fcf-protection])
TRY_FLAG([HARDEN_CFLAGS], [-fPIE])
TRY_FLAG([HARDEN_LDFLAGS], [-fPIE -pie])
TRY_FLAG([HARDEN_LDFLAGS], [-Wl,-z,relro,-z,now])
TRY_FLAG([HARDEN_LDFLAGS], [-Wl,-z,noexecstack])
dnl Inlining across files. Fat objects keep ar and nm working without a plugin.
TRY_FLAG([LTO_CFLAGS], [-flto=auto -ffat-lto-objects])
AC_SUBST([LTO_CFLAGS])
AC_SUBST([HARDEN_CFLAGS])
AC_SUBST([HARDEN_LDFLAGS])

dnl Loading the three libraries takes a sixth of a launch, and 32 KiB in each process.
AC_ARG_ENABLE([static-libs], [AS_HELP_STRING([--disable-static-libs],
  [use the shared libevent, jansson and libmd even where static ones are installed])])
AC_SUBST([PROGRAM_LIBS], [$DEPS_LIBS])
AS_IF([test "$enable_static_libs" != no], [
  AC_MSG_CHECKING([for static libevent, jansson and libmd])
  saved_LIBS=$LIBS
  static_libs="-Wl,-Bstatic $DEPS_LIBS -Wl,-Bdynamic"
  LIBS="$HARDEN_LDFLAGS $static_libs"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[char event_base_new(void), json_loads(void), SHA256End(void);]],
      [[return event_base_new() + json_loads() + SHA256End();]])],
    [AC_MSG_RESULT([yes]); PROGRAM_LIBS=$static_libs], [AC_MSG_RESULT([no])])
  LIBS=$saved_LIBS
])

AC_OUTPUT
