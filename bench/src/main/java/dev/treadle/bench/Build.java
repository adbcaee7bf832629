package dev.treadle.bench;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarFile;
import picocli.CommandLine.TypeConversionException;

/** A build of Treadle: its jar, and a launcher that runs that jar. */
record Build(Path launcher, Path jar) {
    /** The launcher sets it. */
    private static final String ROOT = "bench.root";

    static Path root() {
        return Path.of(System.getProperty(ROOT, ".")).toAbsolutePath();
    }

    static Build own() {
        return new Build(root().resolve("treadle"), root().resolve(".treadle/treadle.jar"));
    }

    /** Lays another build's jar out as the archive has it, so that today's launcher gives it the same flags. */
    static Build of(Path jar) throws IOException {
        if (!isTreadle(jar)) throw new TypeConversionException("--base needs another build's treadle.jar");
        Path home = root().resolve(".treadle/base");
        var build = new Build(home.resolve("treadle"), home.resolve("lib/treadle.jar"));
        Files.createDirectories(home.resolve("lib"));
        Files.copy(own().launcher, build.launcher, REPLACE_EXISTING, COPY_ATTRIBUTES);
        Files.copy(jar, build.jar, REPLACE_EXISTING);
        return build;
    }

    private static boolean isTreadle(Path jar) {
        try (var file = new JarFile(jar.toFile())) {
            return file.getEntry("dev/treadle/Go.class") != null;
        } catch (IOException unreadable) {
            return false;
        }
    }
}
