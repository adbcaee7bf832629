package dev.treadle.testing;

import dev.treadle.testing.ChildJvm.Result;
import dev.treadle.testing.ChildJvm.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarFile;

/** A copy of the project, used through its launcher as a user would. */
public record Checkout(Path root) {
    /** The one that the running tests belong to. */
    public static final Checkout THIS =
            new Checkout(Path.of("..").toAbsolutePath().normalize());

    /** The launcher would build each of these a second time. Its builds have a test of their own. */
    private static final List<String> BUILT_JARS = List.of(
            "cli/target/treadle.jar",
            "stress/target/stress.jar",
            "bench/target/bench.jar",
            "bench/kotlin/target/kotlin-peer.jar");

    static {
        for (String name : BUILT_JARS) lend(THIS.root.resolve(name), THIS.root.resolve(".treadle"));
    }

    /** Keeps the jar's time, so the launcher still rebuilds one that is stale. */
    private static void lend(Path jar, Path lib) {
        Path lent = lib.resolve(jar.getFileName());
        if (jar.toFile().lastModified() <= lent.toFile().lastModified()) return;
        try (var _ = new JarFile(jar.toFile())) {
            Path copy = Files.createTempFile(Files.createDirectories(lib), "copy", "");
            Files.copy(jar, copy, StandardCopyOption.REPLACE_EXISTING, StandardCopyOption.COPY_ATTRIBUTES);
            Files.move(copy, lent, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException stillBeingWritten) {
            // The launcher builds its own.
        }
    }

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
