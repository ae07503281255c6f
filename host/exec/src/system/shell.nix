# What binary wheels expect of the system, as variables of a nix-shell.
# `packages` is a JSON list of more nixpkgs attributes, which are looked up and never evaluated.
{ packages ? "[]" }:
let
  pkgs = import <nixpkgs> { };
  inherit (pkgs) lib;

  find = name:
    lib.attrByPath (lib.splitString "." name) (throw "nixpkgs has no package ${name}") pkgs;
  extra = map find (builtins.fromJSON packages);

  # Newer nixpkgs has these at the top level, in lower case.
  x11 = map (name: pkgs.${lib.toLower name} or pkgs.xorg.${name}) [
    "libICE"
    "libSM"
    "libX11"
    "libXext"
    "libXi"
    "libXrender"
    "libxcb"
  ];

  # Not glibc: every program finds its own, and another version on the path would break it.
  libraries = x11 ++ [
    pkgs.stdenv.cc.cc
    pkgs.expat
    pkgs.fontconfig
    pkgs.freetype
    pkgs.glib
    pkgs.libGL
    pkgs.libGLU
    pkgs.libxkbcommon
    pkgs.zlib
  ];
in
pkgs.mkShellNoCC {
  RUNYARD_LIBRARIES = lib.makeLibraryPath (extra ++ libraries);
  RUNYARD_PROGRAMS = lib.makeBinPath extra;
  RUNYARD_LOADER = pkgs.stdenv.cc.bintools.dynamicLinker;
}
