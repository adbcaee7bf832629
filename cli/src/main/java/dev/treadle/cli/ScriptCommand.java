package dev.treadle.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

/** The help of a command that the {@code treadle} script carries out itself, since a JVM cannot exec another. */
abstract class ScriptCommand implements Callable<Integer> {
    @Override
    public Integer call() {
        System.err.println("treadle: this command needs the treadle script. Give it as the script's first argument.");
        return ExitCode.USAGE;
    }

    @Command(
            name = "run",
            customSynopsis = {
                "treadle run [-Jflag...] [-cp PATH] File.java [args...]",
                "       treadle run [-Jflag...] -jar app.jar [args...]",
                "       treadle run [-Jflag...] [-cp PATH] Main [args...]"
            },
            description = {
                "Run a Java program, with main as goroutine 1.",
                "Every virtual thread becomes a goroutine. The program keeps the process id, the standard streams,"
                        + " signals and its exit status, as under java.",
                "",
                "  -Jflag          Give a flag to the JVM, as in -J-Xmx1g.",
                "  --trace FILE    Record an execution trace, for treadle view.",
                "  -cp PATH        Set the class path; by default CLASSPATH, or else \".\"."
            })
    static final class Run extends ScriptCommand {}

    @Command(
            name = "test",
            customSynopsis = "treadle test [maven-args...]",
            description = {
                "Build Treadle with its lints, and run its tests.",
                "The arguments go to mvn verify, as in: treadle test -pl core"
            })
    static final class Test extends ScriptCommand {}

    @Command(name = "home", description = "Print the directory of the JDK 25 that the launcher uses.")
    static final class Home extends ScriptCommand {}

    @Command(name = "stress", description = "Soak the scheduler in every kind of work at once.")
    static final class Stress extends ScriptCommand {}

    @Command(name = "bench", description = "Measure Treadle beside Go, the stock JDK and Kotlin.")
    static final class Bench extends ScriptCommand {}
}
