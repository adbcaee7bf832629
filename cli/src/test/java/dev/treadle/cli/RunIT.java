package dev.treadle.cli;

import static dev.treadle.testing.Checkout.finish;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.Checkout;
import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code treadle run} runs a program as {@code java} would. */
class RunIT {
    private static final String CLASSES =
            Path.of("target", "test-classes").toAbsolutePath().toString();
    private static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();
    private static final String PROBE = Probe.class.getName();

    @TempDir
    Path directory;

    /** Keeps the build's messages out of what the tests compare. */
    @BeforeAll
    static void build() throws Exception {
        finish(Checkout.THIS.treadle("run", "-cp", CLASSES, PROBE, "thread")).successfulOut();
    }

    @Test
    void mainAndItsInitializerAreGoroutineOne() throws Exception {
        assertThat(finish(probe("thread"))).isEqualTo(new Result(0, "main true true\n", ""));
        assertThat(finish(probe("nextGoroutine")).successfulOut()).isEqualTo("1 2\n");
    }

    @Test
    void mainKeepsItsThreadWhenTreadleIsOff() throws Exception {
        assertThat(finish(probe("thread", "-J-Dtreadle.enabled=False")))
                .isEqualTo(new Result(0, "main false true\n", ""));
    }

    @Test
    void passesOnArgumentsInputAndStatus() throws Exception {
        Path input = write("input", "typed\n");
        ProcessBuilder command = run("-cp", CLASSES, PROBE, "echo", "", "a  b", "*", "-J-x", "--help", "@input");
        assertThat(finish(command.redirectInput(input.toFile())))
                .isEqualTo(new Result(7, "[echo, , a  b, *, -J-x, --help, @input] typed\n", ""));
    }

    @Test
    void theProgramKeepsTheProcessIdAndGetsSignals() throws Exception {
        try (var child = new Running(probe("wait"))) {
            child.awaitOutput("pid " + child.process().pid() + ".");
            child.signal("TERM");
            Result result = child.await();
            assertThat(result.status()).isEqualTo(143);
            assertThat(result.out()).endsWith("hook\n");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "dev.treadle.cli.Probe throw",
                "dev.treadle.cli.Probe handler",
                "dev.treadle.cli.Probe outlive",
                "dev.treadle.cli.Probe$BadInitializer",
                "NoSuchClass",
                "java.lang.String",
                "Broken.java"
            })
    void failsExactlyAsJavaDoes(String program) throws Exception {
        write("Broken.java", "void main() { int x = \"\"; }");
        String[] args = Stream.concat(Stream.of("-cp", CLASSES), Stream.of(program.split(" ")))
                .toArray(String[]::new);
        var java = new ProcessBuilder(
                Stream.concat(Stream.of(JAVA), Stream.of(args)).toList());

        Result expected = finish(java.directory(directory.toFile()));

        assertThat(expected.status()).isEqualTo(1);
        assertThat(finish(run(args))).isEqualTo(expected);
    }

    @Test
    void runsSourceFilesThroughASymbolicLink() throws Exception {
        write("my app/Main.java", """
                void main(String[] args) { dev.treadle.Go.go(() -> IO.println(words.Hello.to(args[0]))).join(); }
                """);
        write("my app/words/Hello.java", """
                package words;
                public class Hello { public static String to(String name) { return "hello " + name; } }
                """);
        Files.createSymbolicLink(directory.resolve("absolute"), Checkout.THIS.script());
        Files.createSymbolicLink(directory.resolve("my app/relative"), Path.of("../absolute"));

        Result result = finish(run().command("my app/relative", "run", "my app/Main.java", "you"));

        assertThat(result).isEqualTo(new Result(0, "hello you\n", ""));
    }

    @Test
    void obeysTheManifestOfAJar() throws Exception {
        Path source = write("App.java", """
                public class App {
                    public static void agentmain(String options) { IO.println("agent"); }
                    void main() {
                        IO.println(Object.class.getModule().isOpen("java.util", App.class.getModule()));
                        IO.println(App.class.getResource("/from-class-path") != null
                                && App.class.getResource("/META-INF/MANIFEST.MF").toString().contains("app.jar"));
                        IO.println(System.getProperty("java.class.path") + " " + Thread.currentThread().isVirtual());
                    }
                }
                """);
        write("lib/from-class-path", "");
        Path manifest = write("manifest", """
                Main-Class: App
                Launcher-Agent-Class: App
                Class-Path: lib/
                Add-Opens: java.base/java.util
                """);
        tool("javac", source.toString());
        String jar = directory.resolve("my app.jar").toString();
        tool("jar", "cfm", jar, manifest.toString(), "-C", directory.toString(), "App.class");

        assertThat(finish(run("-jar", "my app.jar")).successfulOut()).isEqualTo("agent\ntrue\ntrue\nmy app.jar true\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-J", "-J@file", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"})
    void theUsersFlagsReplaceTheTunedOnes(String way) throws Exception {
        String flags = "-XX:+UseSerialGC -Djdk.trackAllThreads=true";
        write("file", flags);
        ProcessBuilder command = switch (way) {
            case "-J" -> probe("flags", flags.replaceAll("(^| )", "$1-J").split(" "));
            case "-J@file" -> probe("flags", way);
            default -> probe("flags");
        };
        if (!way.startsWith("-")) command.environment().put(way, flags);

        assertThat(finish(command).successfulOut())
                .contains("+UseSerialGC", "trackAllThreads=true", "+UseCompactObjectHeaders")
                .doesNotContain("+UseParallelGC", "trackAllThreads=false");
    }

    @Test
    void countedLoopsGetSafepointsUnlessTheUserDecides() throws Exception {
        assertThat(finish(probe("flags")).successfulOut())
                .contains("-XX:+UseCountedLoopSafepoints", "-XX:LoopStripMiningIter=1000");
        assertThat(finish(probe("flags", "-J-XX:-UseCountedLoopSafepoints")).successfulOut())
                .doesNotContain("+UseCountedLoopSafepoints", "LoopStripMiningIter");
    }

    @Test
    void onlyTheUsersOwnFlagLetsLeakedThreadsBeCollected() throws Exception {
        write("Leak.java", """
                void main() throws Exception {
                    Thread thread = Thread.startVirtualThread(LockSupport::park);
                    while (thread.getState() != Thread.State.WAITING) Thread.sleep(1);
                    var leaked = new WeakReference<>(thread);
                    thread = null;
                    boolean kept = System.getProperty("collects") == null;
                    do {
                        System.gc();
                        Thread.sleep(1);
                    } while (!kept && !leaked.refersTo(null));
                    IO.println(dev.treadle.diagnostics.Diagnostics.goroutines().size());
                }
                """);
        assertThat(finish(run("Leak.java")).successfulOut()).isEqualTo("2\n");
        assertThat(finish(run("-J-Djdk.trackAllThreads=false", "-J-Dcollects", "Leak.java"))
                        .successfulOut())
                .isEqualTo("1\n");
    }

    @Test
    void theArchiveHoldsWhatTheAgentLoadsAndAMismatchIsSilent() throws Exception {
        assertThat(finish(probe("thread", "-J-Xlog:class+load")).successfulOut())
                .contains("java.lang.classfile.ClassFile source: shared objects file")
                .contains("dev.treadle.Go source: shared objects file");
        assertThat(finish(probe("thread", "-J--add-opens=java.base/java.util=ALL-UNNAMED")))
                .isEqualTo(new Result(0, "main true true\n", ""));
        assertThat(finish(probe("flags", "-J-XX:+UseZGC")).successfulOut()).doesNotContain("SharedArchiveFile");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            run                                                | 2 | run needs a program
            run -jar                                           | 2 | -jar needs a jar file
            run -cp                                            | 2 | -cp needs a class path
            run -Xmx1g Main.java                               | 2 | as -J-Xmx1g
            run Missing.java                                   | 1 | there is no file Missing.java
            run -jar missing.jar                               | 1 | there is no file missing.jar
            run -J-Dtreadle.maxProcs=none java.lang.String     | 1 | treadle.maxProcs=none
            rnu                                                | 2 | rnu
            """)
    void badInputNamesItsCause(String args, int status, String message) throws Exception {
        Result result = finish(Checkout.THIS.treadle(args.split(" ")));
        assertThat(result.err()).contains(message);
        assertThat(result.status()).isEqualTo(status);
        assertThat(result.out()).isEmpty();
    }

    @Test
    void helpListsTheCommands() throws Exception {
        assertThat(finish(Checkout.THIS.treadle("--help")).successfulOut()).contains("  run ", "  test ", "  bench ");
        assertThat(finish(Checkout.THIS.treadle("help", "run")).successfulOut()).contains("-jar app.jar");
    }

    private ProcessBuilder run(String... args) {
        ProcessBuilder command = Checkout.THIS.treadle("run").directory(directory.toFile());
        Stream.of(args).forEach(command.command()::add);
        return command;
    }

    private ProcessBuilder probe(String action, String... flags) {
        return run(Stream.concat(Stream.of(flags), Stream.of("-cp", CLASSES, PROBE, action))
                .toArray(String[]::new));
    }

    private Path write(String name, String text) throws IOException {
        Path file = directory.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    private static void tool(String name, String... args) {
        assertThat(ToolProvider.findFirst(name).orElseThrow().run(System.out, System.err, args))
                .isZero();
    }
}
