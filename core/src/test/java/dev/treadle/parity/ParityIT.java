package dev.treadle.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.io.IOException;
import java.lang.annotation.Annotation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.platform.commons.support.ReflectionSupport;

/** Runs each program of this package on the stock JDK and under the agent. {@code -Dparity=REGEX} picks some by name. */
class ParityIT {
    private static final Path PAGE = Path.of("..", "docs", "differences.md");
    private static final Pattern TEST_LINK = Pattern.compile("\\[(\\w+)]\\((\\S+\\.java)\\) \\|$");

    private record Runs(Result stock, Result agent) {}

    static List<Class<?>> same() {
        return programs(Same.class);
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource
    void same(Class<?> program) throws Exception {
        Same same = program.getAnnotation(Same.class);
        assumeTrue(System.getProperty("os.arch").matches(same.onlyOn()));
        Runs runs = run(program, same.value());
        assertThat(runs.stock().successfulOut()).as(program.getName()).isNotBlank();
        assertThat(runs.agent()).as(program.getName()).isEqualTo(runs.stock());
    }

    static List<Class<?>> differs() {
        return programs(Differs.class);
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource
    void differs(Class<?> program) throws Exception {
        Differs differs = program.getAnnotation(Differs.class);
        Runs runs = run(program, differs.flags());
        assertThat(runs.stock().successfulOut().strip())
                .as(program.getName())
                .matches(differs.stock())
                .doesNotMatch(differs.agent());
        assertThat(runs.agent().successfulOut().strip())
                .as(program.getName())
                .matches(differs.agent())
                .doesNotMatch(differs.stock());
    }

    /** A row's last cell links to a test's file, under the name of a class or a method in it. */
    @Test
    void eachRowOfTheDocsHasATestAndEachDifferenceARow() throws IOException {
        List<String> rows = Files.readAllLines(PAGE).stream()
                .dropWhile(line -> !line.startsWith("|---"))
                .skip(1)
                .takeWhile(line -> line.startsWith("|"))
                .toList();
        var named = new ArrayList<String>();
        for (String row : rows) {
            Matcher link = TEST_LINK.matcher(row);
            assertThat(link.find()).as(row).isTrue();
            assertThat(PAGE.resolveSibling(link.group(2)))
                    .content()
                    .containsPattern("(class|void) " + link.group(1) + "\\b");
            named.add(link.group(1));
        }
        assertThat(named)
                .containsAll(
                        all(Differs.class).stream().map(Class::getSimpleName).toList());
    }

    private static List<Class<?>> all(Class<? extends Annotation> mark) {
        List<Class<?>> all = ReflectionSupport.findAllClassesInPackage(
                ParityIT.class.getPackageName(), type -> type.isAnnotationPresent(mark), _ -> true);
        assertThat(all).isNotEmpty();
        return all;
    }

    private static List<Class<?>> programs(Class<? extends Annotation> mark) {
        String wanted = ".*(" + System.getProperty("parity", "") + ").*";
        return all(mark).stream()
                .filter(type -> type.getName().matches(wanted))
                .sorted(Comparator.comparing(Class::getName))
                .toList();
    }

    private static Runs run(Class<?> program, String[] flags) throws Exception {
        try (var stock = ChildJvm.stock()
                        .flags(flags)
                        .flags("-D" + Differences.PATIENCE + "=300")
                        .start(program);
                var agent = ChildJvm.agent().flags(flags).start(program)) {
            return new Runs(stock.await(), agent.await());
        }
    }
}
