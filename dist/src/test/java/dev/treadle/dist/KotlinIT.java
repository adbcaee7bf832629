package dev.treadle.dist;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.testing.ChildJvm;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jetbrains.kotlin.cli.jvm.K2JVMCompiler;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KotlinIT {
    /** The forms that the docs' table names and their example leaves out. */
    private static final String OTHER_FORMS = """
            import dev.treadle.*
            import dev.treadle.junit.*
            import dev.treadle.sync.*
            import java.time.Duration

            fun main() {
                Go.run { print("a") }
                Go.blocking { print("b") }
                Once().run { print("c") }
                LeakCheck.run { print("d") }
                LeakCheck.run(Duration.ofMinutes(1)) { Go.go { print("e") }.join() }
                Explorer().seeds(1).run { print("f") }
                Scheduler.builder().build().use { scheduler ->
                    scheduler.run { print("g") }
                    print(scheduler.call { 1 } + Go.call { 2 } + Go.callBlocking { 3 })
                }
                print(Once.value<Int, Exception> { 7 }.call() + 1)
                print(runCatching { Go.run { throw java.io.IOException("h") } }.exceptionOrNull()?.message)
            }
            """;

    @Test
    void theDocumentedFormsCompileAndRun(@TempDir Path directory) throws Exception {
        Files.writeString(directory.resolve("Example.kt"), Docs.block("embedding.md", "Kotlin", "kotlin"));
        Files.writeString(directory.resolve("Others.kt"), OTHER_FORMS);
        String place = directory.toString();
        String libraries = System.getProperty("java.class.path");
        ChildJvm.stock()
                .flags("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
                .run(K2JVMCompiler.class, "-no-stdlib", "-cp", libraries, "-d", place, place)
                .successfulOut();
        assertThat(ChildJvm.agent().run(Starter.class, place).successfulOut())
                .isEqualTo("got 42 after PT1M\nabcdefg68h");
    }

    static final class Starter {
        static void main(String[] args) throws Exception {
            try (var loader =
                    new URLClassLoader(new URL[] {new File(args[0]).toURI().toURL()})) {
                loader.loadClass("ExampleKt").getMethod("main").invoke(null);
                loader.loadClass("OthersKt").getMethod("main").invoke(null);
            }
        }
    }
}
