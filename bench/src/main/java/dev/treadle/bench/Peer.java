package dev.treadle.bench;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.TypeConversionException;

/** A runtime that is measured. A new peer is a constant here and a program that answers {@link PeerProcess}. */
enum Peer {
    /** As {@code treadle run} starts it. */
    TREADLE,
    GO,
    /** Stock virtual threads, with default flags. */
    JDK,
    /** kotlinx.coroutines on its default dispatcher, with default flags. */
    KOTLIN,
    /** Treadle with the launcher's flags and no agent. */
    LIBRARY,
    /** Treadle under plain {@code -javaagent}, with default flags. */
    AGENT,
    /** Another build, started as the first of Treadle's peers is. */
    BASE;

    /** The launcher sets it. */
    private static final String TUNED_FLAGS = "bench.tunedFlags";

    /** For the rows that call {@code usleep} or {@code clock}. */
    static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";

    /** Builds the peer if need be, and returns its command. Only Treadle's three forms take {@code flags}. */
    List<String> prepare(Build build, List<String> flags) throws IOException, InterruptedException {
        Path root = Build.root();
        String java = java();
        String treadleJar = build.jar().toString();
        String classPath = System.getProperty("java.class.path");
        var command = new ArrayList<String>();
        switch (this) {
            case GO -> {
                return List.of(buildGo(root));
            }
            case JDK -> {
                return List.of(java, NATIVE_ACCESS, "-cp", classPath, "dev.treadle.bench.peer.JdkPeer");
            }
            case KOTLIN -> {
                return List.of(
                        java, "-jar", root.resolve(".treadle/kotlin-peer.jar").toString());
            }
            case BASE -> throw new IllegalStateException("the base is prepared as one of Treadle's peers");
            case TREADLE -> {
                command.addAll(List.of(build.launcher().toString(), "run"));
                command.add("-J" + NATIVE_ACCESS);
                flags.forEach(flag -> command.add("-J" + flag));
            }
            case LIBRARY -> {
                command.addAll(List.of(java, NATIVE_ACCESS, "--add-opens=java.base/java.lang=ALL-UNNAMED"));
                for (String flag : System.getProperty(TUNED_FLAGS, "").split(" ", -1)) {
                    if (!flag.isEmpty()) command.add(flag);
                }
                command.addAll(flags);
                classPath += File.pathSeparator + treadleJar;
            }
            case AGENT -> {
                command.addAll(List.of(java, NATIVE_ACCESS, "-javaagent:" + treadleJar));
                command.addAll(flags);
            }
        }
        command.addAll(List.of("-cp", classPath, "dev.treadle.bench.peer.TreadlePeer"));
        return command;
    }

    /** Returns the form of Treadle that the goals against this yardstick are for. */
    Peer subject() {
        return this == JDK ? AGENT : TREADLE;
    }

    static Peer firstOfOurs(Collection<Peer> peers) {
        return peers.stream()
                .filter(peer -> peer == TREADLE || peer == AGENT || peer == LIBRARY)
                .findFirst()
                .orElseThrow(
                        () -> new TypeConversionException("--base needs treadle, agent or library among the peers"));
    }

    static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    private static String buildGo(Path root) throws IOException, InterruptedException {
        Tool.GO.require();
        String binary = root.resolve(".treadle/go-peer").toString();
        String sources = root.resolve("bench/src/main/go").toString();
        Tool.output(List.of(
                "env",
                "CGO_ENABLED=0",
                "GOTOOLCHAIN=local",
                "go",
                "build",
                "-C",
                sources,
                "-buildvcs=false",
                "-o",
                binary));
        return binary;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
