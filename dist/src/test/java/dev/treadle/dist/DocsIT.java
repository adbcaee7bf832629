package dev.treadle.dist;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DocsIT {
    private static final Pattern SNIPPET = Pattern.compile("(?ms)^```java\n(.*?)^```");
    private static final Pattern LINK = Pattern.compile("]\\(([^):#]*)(?:#([^)]*))?\\)");
    private static final String IMPORTS = """
            import module java.base;
            import dev.treadle.*;
            import dev.treadle.diagnostics.*;
            import dev.treadle.junit.*;
            import dev.treadle.micrometer.*;
            import dev.treadle.sync.*;
            import dev.treadle.time.*;
            import io.micrometer.core.instrument.MeterRegistry;
            import org.junit.jupiter.api.*;
            import static dev.treadle.Go.go;
            import static org.junit.jupiter.api.Assertions.*;
            """;

    @TempDir
    Path classes;

    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
            return Stream.concat(
                            Stream.of(Path.of("../README.md")),
                            docs.filter(page -> page.toString().endsWith(".md")))
                    .toList();
        }
    }

    /** A snippet is a whole program if it has imports, and otherwise members of a class or the body of a method. */
    @ParameterizedTest
    @MethodSource("pages")
    void everySnippetCompiles(Path page) throws IOException {
        for (MatchResult match :
                SNIPPET.matcher(Files.readString(page)).results().toList()) {
            String code = match.group(1);
            String errors = code.startsWith("import")
                    ? errors(code)
                    : errors(IMPORTS + "class Snippet { void body() throws Exception {\n" + code + "}}");
            if (!errors.isEmpty()
                    && errors(IMPORTS + "class Snippet {\n" + code + "}").isEmpty()) continue;
            assertThat(errors).as(code).isEmpty();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyLinkLeadsSomewhere(Path page) throws IOException {
        String prose = Files.readString(page).replaceAll("(?ms)^```.*?^```|`[^`\n]*`", "");
        for (MatchResult link : LINK.matcher(prose).results().toList()) {
            Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
            assertThat(target).exists();
            if (link.group(2) == null) continue;
            assertThat(Files.readAllLines(target).stream()
                            .filter(line -> line.startsWith("#"))
                            .map(line -> line.replaceAll("^#+ |[^\\w -]", "")
                                    .replace(' ', '-')
                                    .toLowerCase(Locale.ROOT)))
                    .contains(link.group(2));
        }
    }

    private String errors(String source) {
        var messages = new StringWriter();
        var options = List.of("-proc:none", "-d", classes.toString(), "-cp", System.getProperty("java.class.path"));
        var file = SimpleJavaFileObject.forSource(URI.create("string:///Snippet.java"), source);
        return ToolProvider.getSystemJavaCompiler()
                        .getTask(messages, null, null, options, null, List.of(file))
                        .call()
                ? ""
                : messages.toString();
    }
}
