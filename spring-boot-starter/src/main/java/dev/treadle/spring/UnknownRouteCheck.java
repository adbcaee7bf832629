package dev.treadle.spring;

import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.web.servlet.function.RouterFunction;
import org.springframework.web.servlet.mvc.method.RequestMappingInfoHandlerMapping;

/** Warns of a pattern in the properties that no route has. It is no error, since a profile may have left the route out. */
final class UnknownRouteCheck implements ApplicationListener<ApplicationStartedEvent> {
    private static final Log LOG = LogFactory.getLog(UnknownRouteCheck.class);

    private final Set<String> patterns = new TreeSet<>();
    private final ManagementRoutes management;

    UnknownRouteCheck(TreadleProperties.Probes probes, Weights weights, ManagementRoutes management) {
        patterns.addAll(probes.routes());
        weights.groups().stream().filter(name -> name.startsWith("/")).forEach(patterns::add);
        this.management = management;
    }

    @Override
    public void onApplicationEvent(ApplicationStartedEvent event) {
        ApplicationContext context = event.getApplicationContext();
        // A router function's patterns cannot be listed.
        if (patterns.isEmpty() || context.getBeanNamesForType(RouterFunction.class).length > 0) return;
        var unknown = new TreeSet<>(patterns);
        context.getBeanProvider(RequestMappingInfoHandlerMapping.class).stream()
                .flatMap(mapping -> mapping.getHandlerMethods().keySet().stream())
                .forEach(route -> unknown.removeAll(route.getPatternValues()));
        // Actuator's may be in a context of their own.
        unknown.removeIf(pattern -> management.kindOf(pattern) != ManagementRoutes.Kind.APPLICATION);
        if (unknown.isEmpty()) return;
        LOG.warn("The properties treadle.spring.* name " + unknown + ", but no route has such a pattern. "
                + "Spell it as its mapping does, such as /items/{id}, without the context path.");
    }
}
