# A stand-in for nixpkgs, with the attributes that Runyard's expression uses. Each package is a copy
# of its folder under /packages, or else empty.
{ }:
let
  package = name: derivation {
    inherit name;
    system = builtins.currentSystem;
    builder = "/bin/sh";
    PATH = "/run/current-system/sw/bin";
    args = [ "-c" "if [ -e /packages/$name ]; then cp -r /packages/$name $out; else mkdir $out; fi" ];
  };
  packages = names: builtins.listToAttrs (map (name: { inherit name; value = package name; }) names);
  searchPath = folder: list: builtins.concatStringsSep ":" (map (item: "${item}/${folder}") list);
  letters = text: builtins.genList (place: builtins.substring place 1 text) 26;
  loader = builtins.head (builtins.attrNames (builtins.readDir /packages/glibc/lib));
in
packages [ "bashInteractive" "expat" "fontconfig" "freetype" "glib" "libGL" "libGLU" "libxkbcommon" "zlib" ]
// {
  # Real nixpkgs has all of X11 under one kind of name or both.
  inherit (packages [ "libx11" "libxcb" ]) libx11 libxcb;
  xorg = packages [ "libICE" "libSM" "libXext" "libXi" "libXrender" ];
  tools.greeter = package "greeter";

  stdenv.cc = {
    cc = package "gcc";
    bintools.dynamicLinker = "${package "glibc"}/lib/${loader}";
  };

  mkShellNoCC = variables: derivation (variables // {
    name = "nix-shell";
    system = builtins.currentSystem;
    builder = "/bin/sh";
    shellHook = "echo a hook prints this";
  });

  lib = rec {
    makeLibraryPath = searchPath "lib";
    makeBinPath = searchPath "bin";
    splitString = separator: text: builtins.filter builtins.isString (builtins.split "[${separator}]" text);
    toLower = builtins.replaceStrings (letters "ABCDEFGHIJKLMNOPQRSTUVWXYZ") (letters "abcdefghijklmnopqrstuvwxyz");
    attrByPath = path: default: set:
      if path == [ ] then set
      else if set ? ${builtins.head path} then attrByPath (builtins.tail path) default set.${builtins.head path}
      else default;
  };
}
