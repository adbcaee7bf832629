package dev.treadle.testing;

import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A copy of the project, used through its launcher as a user would. */
public record Checkout(Path root) {
    /** The one that the running tests belong to. */
    public static final Checkout THIS =
            new Checkout(Path.of("..").toAbsolutePath().normalize());

    public Path script() {
        return root.resolve("treadle");
    }

    public ProcessBuilder treadle(String... args) {
        var command = new ArrayList<>(List.of(script().toString()));
        command.addAll(List.of(args));
        var builder = new ProcessBuilder(command);
        builder.environment().keySet().removeAll(List.of("GOMAXPROCS", "GODEBUG", "CLASSPATH"));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return builder;
    }

    /** Runs any command to its end. */
    public static Result finish(ProcessBuilder command) throws IOException, InterruptedException {
        try (var child = new Running(command)) {
            return child.await();
        }
    }
}
