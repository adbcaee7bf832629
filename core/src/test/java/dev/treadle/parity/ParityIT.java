package dev.treadle.parity;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.treadle.testing.ChildJvm;
import dev.treadle.testing.ChildJvm.Result;
import java.lang.annotation.Annotation;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.platform.commons.support.ReflectionSupport;

/** Runs each program of this package on the stock JDK and under the agent. {@code -Dparity=REGEX} picks some by name. */
class ParityIT {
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

    private static List<Class<?>> programs(Class<? extends Annotation> mark) {
        List<Class<?>> all = ReflectionSupport.findAllClassesInPackage(
                ParityIT.class.getPackageName(), type -> type.isAnnotationPresent(mark), _ -> true);
        assertThat(all).isNotEmpty();
        String wanted = ".*(" + System.getProperty("parity", "") + ").*";
        return all.stream()
                .filter(type -> type.getName().matches(wanted))
                .sorted(Comparator.comparing(Class::getName))
                .toList();
    }

    private static Runs run(Class<?> program, String[] flags) throws Exception {
        try (var stock = ChildJvm.stock().flags(flags).start(program);
                var agent = ChildJvm.agent().flags(flags).start(program)) {
            return new Runs(stock.await(), agent.await());
        }
    }
}
