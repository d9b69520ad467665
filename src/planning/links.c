/*
 * links.c
 *	  Which inputs of a level may be filtered by which others.
 *
 * A target row may be dropped if it cannot reach the result without a match:
 *
 * 1. Either side of an inner or semi join.  Their equalities are found in the
 *	  equivalence classes, which also imply links that nobody wrote.
 * 2. The nullable side of a left join, and the inner side of an anti join.
 *	  Never the other side, nor either side of a full join.
 * 3. Btree operators are strict, so a key that an outer join has set to NULL
 *	  matches nothing.  But COALESCE(t.k, 0) would match where t has no row, so
 *	  a key on a nullable input must be strict too.
 *
 * Each drop leaves the result as it was, so they may be chained.  On the way
 * to that result, though, an outer join may then put NULLs in place of a row
 * that a later join would discard, and nothing may fail on those.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "analysis/expressions.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "planning/implied_ranges.h"
#include "planning/levels.h"
#include "planning/links.h"
#include "planning/partitions.h"
#include "utils/lsyscache.h"

/* Keeps planning time linear when very many tables share one key. */
#define MAX_CLASS_MEMBERS 12

/* One side of a comparison. */
typedef struct Side
{
	Input	   *input;
	Expr	   *expr;
	Oid			type;			/* as the operator family knows it */
} Side;

static List *
add_side(PlanLevel *level, List *sides, Expr *expr, Oid type)
{
	Input	   *input = input_of_expr(level, expr);
	Side	   *side;

	/* Condition 3 */
	if (input == NULL || (contain_nonstrict_functions((Node *) expr) && is_nullable(input)))
		return sides;

	side = palloc(sizeof(Side));
	*side = (Side) {input, (Expr *) move_vars((Node *) expr, input->rel->relid), type};
	return lappend(sides, side);
}

static List *
class_sides(PlanLevel *level, EquivalenceClass *class)
{
	List	   *sides = NIL;

	while (class->ec_merged != NULL)
		class = class->ec_merged;

	/* With a constant in the class, each input has its own restriction. */
	if (class->ec_has_const || class->ec_has_volatile)
		return NIL;
	foreach_node(EquivalenceMember, member, class->ec_members)
		if (!member->em_is_child && list_length(sides) < MAX_CLASS_MEMBERS)
			sides = add_side(level, sides, member->em_expr, member->em_datatype);
	return sides;
}

/* A column of a domain or of varchar is best listed as its operator's type. */
static Oid
value_type(const Side *side)
{
	return get_typtype(side->type) == TYPTYPE_PSEUDO ?
		getBaseType(exprType((Node *) side->expr)) : side->type;
}

static Link *
make_link(const Side *target, const Side *source, KeyShape shape, List *families,
		  Oid collation)
{
	Link	   *link = palloc0(sizeof(Link));

	*link = (Link) {
		.target = target->input,
		.key = target->expr,
		.source = source->input,
		.low = source->expr,
		.shape = shape,
		.spec = {linitial_oid(families), collation, target->type, source->type,
		value_type(source)},
		.families = families,
	};
	if (shape == KEYS_EQUAL)
		adopt_partition_order(link);
	return link;
}

static bool
is_known(List *links, const Side *target, const Side *source, KeyShape shape)
{
	foreach_ptr(Link, link, links)
		if (link->shape == shape && equal(link->key, target->expr) &&
			equal(link->low, source->expr))
			return true;
	return false;
}

static List *
link_classes(PlanLevel *level)
{
	List	   *links = NIL;

	foreach_node(EquivalenceClass, class, level->root->eq_classes)
	{
		List	   *sides = list_length(class->ec_members) > 1 ? class_sides(level, class) : NIL;

		foreach_ptr(Side, target, sides)
		{
			foreach_ptr(Side, source, sides)
			{
				if (source->input == target->input)
					continue;
				links = lappend(links, make_link(target, source, KEYS_EQUAL,
												 class->ec_opfamilies, class->ec_collation));
				((Link *) llast(links))->class = class;
			}
		}
	}
	return links;
}

/* The operand, and whatever inner joins make equal to it. */
static List *
operand_sides(PlanLevel *level, RestrictInfo *clause, bool left, bool follow_class)
{
	OpExpr	   *op = (OpExpr *) clause->clause;
	EquivalenceClass *class = left ? clause->left_ec : clause->right_ec;
	Oid			types[2];
	List	   *sides;

	op_input_types(op->opno, &types[0], &types[1]);
	sides = add_side(level, NIL, list_nth(op->args, !left), types[!left]);

	/* Core may not even compute the other members of a class within one input. */
	if (sides != NIL && follow_class && class != NULL &&
		bms_membership(class->ec_relids) == BMS_MULTIPLE)
		sides = list_concat(sides, class_sides(level, class));
	return sides;
}

/* Conditions 1 and 2; outer_relids is the side that an outer join preserves. */
static bool
may_filter(const RestrictInfo *clause, const Side *target, const Side *source)
{
	return clause->is_pushed_down ||
		(bms_overlap(source->input->rel->relids, clause->outer_relids) &&
		 !bms_overlap(target->input->rel->relids, clause->outer_relids));
}

/* Finds what the operator says of its left operand, if it is a btree one. */
static bool
interpret(Oid opno, Oid type, KeyShape *shape, List **families)
{
	Oid			usual = usual_family(type);
	int			strategy = OidIsValid(usual) ? get_op_opfamily_strategy(opno, usual) : 0;

	*shape = strategy < BTEqualStrategyNumber ? KEYS_BELOW :
		strategy > BTEqualStrategyNumber ? KEYS_ABOVE : KEYS_EQUAL;
	*families = list_make1_oid(usual);
	return strategy != 0;
}

static List *
link_operands(PlanLevel *level, List *links, RestrictInfo *clause, bool target_is_left)
{
	OpExpr	   *op = (OpExpr *) clause->clause;
	List	   *families = clause->mergeopfamilies;
	List	   *targets = operand_sides(level, clause, target_is_left, families != NIL);
	List	   *sources = operand_sides(level, clause, !target_is_left, families != NIL);
	KeyShape	shape = KEYS_EQUAL;

	if (targets == NIL || sources == NIL ||
		!may_filter(clause, linitial(targets), linitial(sources)))
		return links;
	if (is_containment(op, target_is_left))
		return list_concat(links, containment_links(make_link(linitial(targets), linitial(sources), KEYS_BETWEEN,
															  list_make1_oid(InvalidOid), InvalidOid)));
	if (families == NIL &&
		(!interpret(op->opno, ((Side *) linitial(targets))->type, &shape, &families) ||
		 shape == KEYS_EQUAL))
		return links;
	if (shape != KEYS_EQUAL && !target_is_left)
		shape = shape == KEYS_ABOVE ? KEYS_BELOW : KEYS_ABOVE;

	foreach_ptr(Side, target, targets)
	{
		foreach_ptr(Side, source, sources)
			if (source->input != target->input && !is_known(links, target, source, shape))
				links = lappend(links, make_link(target, source, shape, families,
												 op->inputcollid));
	}
	return links;
}

/* A lower and an upper bound from the same source row make a range. */
static List *
pair_bounds(List *links)
{
	List	   *absorbed = NIL;

	foreach_ptr(Link, lower, links)
	{
		foreach_ptr(Link, upper, links)
		{
			if (lower->shape == KEYS_ABOVE && upper->shape == KEYS_BELOW &&
				lower->source == upper->source && equal(lower->key, upper->key) &&
				memcmp(&lower->spec, &upper->spec, sizeof(KeySpec)) == 0)
			{
				lower->shape = KEYS_BETWEEN;
				lower->high = upper->low;
				absorbed = lappend(absorbed, upper);
			}
		}
	}
	return list_difference_ptr(links, absorbed);
}

List *
find_links(PlanLevel *level)
{
	List	   *links = NIL;

	foreach_ptr(Input, input, level->input_list)
	{
		List	   *own = NIL;

		/* Both operands' inputs list a clause, and each links its own side. */
		foreach_node(RestrictInfo, clause, input->rel->joininfo)
		{
			if (clause->can_join && bms_overlap(clause->left_relids, input->rel->relids))
				own = link_operands(level, own, clause, true);
			if (clause->can_join && bms_overlap(clause->right_relids, input->rel->relids))
				own = link_operands(level, own, clause, false);
		}
		links = list_concat(links, pair_bounds(own));
	}
	return add_unwrapped_links(list_concat(link_classes(level), links));
}

/* For "key = ANY (array)" with an array that core cannot prune by, or NULL. */
Link *
array_link(Input *input, RestrictInfo *restriction)
{
	ScalarArrayOpExpr *op = (ScalarArrayOpExpr *) restriction->clause;
	Side		target = {input};
	Side		source = {NULL};
	Node	   *array;
	List	   *families;

	if (!IsA(op, ScalarArrayOpExpr) || !op->useOr)
		return NULL;
	target.expr = linitial(op->args);
	array = lsecond(op->args);
	if (IsA(array, Const) || IsA(array, ArrayExpr) || contain_var_clause(array) ||
		contain_subplans(array) || contain_volatile_functions(array) ||
		input_of_expr(input->level, target.expr) != input ||
		!op_mergejoinable(op->opno, exprType((Node *) target.expr)) ||
		(families = get_mergejoin_opfamilies(op->opno)) == NIL)
		return NULL;

	/* In FROM, unnest() would spread a row over several columns. */
	if (type_is_rowtype(get_base_element_type(exprType(array))))
		return NULL;

	op_input_types(op->opno, &target.type, &source.type);
	source.expr = (Expr *) makeVar(1, 1, get_base_element_type(exprType(array)), -1,
								   exprCollation(array), 0);
	return make_link(&target, &source, KEYS_EQUAL, families, op->inputcollid);
}

static bool
may_fail_on_nulls(Expr *expr)
{
	return contain_nonstrict_functions((Node *) expr) && expr_may_raise((Node *) expr);
}

/* Whether something below the top join could fail on NULLs in place of the input. */
static bool
nulls_may_fail(const Input *input)
{
	PlannerInfo *root = input->level->root;
	Relids		relids = input->rel->relids;

	foreach_node(RestrictInfo, restriction, input->rel->joininfo)
		if (may_fail_on_nulls(restriction->clause))
			return true;
	foreach_node(EquivalenceClass, class, root->eq_classes)
		foreach_node(EquivalenceMember, member, class->ec_members)
			if (list_length(class->ec_members) > 1 && bms_overlap(member->em_relids, relids) &&
				may_fail_on_nulls(member->em_expr))
				return true;
	foreach_node(PlaceHolderInfo, placeholder, root->placeholder_list)
		if (bms_overlap(placeholder->ph_eval_at, relids) &&
			bms_membership(placeholder->ph_eval_at) == BMS_MULTIPLE &&
			may_fail_on_nulls(placeholder->ph_var->phexpr))
			return true;
	return input->rel->lateral_referencers != NULL;
}

/*
 * Whether an outer join may come to put NULLs in place of a filtered row.  It
 * does not if the keys come from the inputs that it needs for its own condition.
 */
static bool
may_add_nulls(const Link *link)
{
	Relids		target = link->target->rel->relids;

	foreach_node(SpecialJoinInfo, join, link->target->level->root->join_info_list)
		if (join->jointype != JOIN_SEMI &&
			(bms_overlap(target, join->syn_righthand) ||
			 (join->jointype == JOIN_FULL && bms_overlap(target, join->syn_lefthand))) &&
			!bms_is_subset(link->source->source->relids, bms_union(join->min_lefthand, join->min_righthand)))
			return true;
	return false;
}

static bool
early_nulls_may_fail(const Link *link)
{
	Input	   *target = link->target;

	if (link->source == NULL || !may_add_nulls(link))
		return false;
	foreach_ptr(Input, input, target->level->input_list)
		if (is_nullable(input) && nulls_may_fail(input))
			return true;
	return false;
}

/* Whether a set can be built and probed for the link's types. */
static const Hazard *
type_hazard(const Link *link)
{
	static const Hazard incomparable = {
		"the types of the join keys cannot be ordered against each other",
		"Give both join keys the same type."
	};
	const KeySpec *spec = &link->spec;
	Oid			equality;

	if (compares_as_integers(spec->family, spec->target_type, spec->source_type))
		return NULL;

	equality = key_operator(spec, BTEqualStrategyNumber);
	if (!OidIsValid(equality) || !op_mergejoinable(equality, spec->value_type) ||
		spec->value_type == RECORDOID || spec->value_type == RECORDARRAYOID ||
		!OidIsValid(get_opfamily_proc(spec->family, spec->source_type, spec->source_type, BTORDER_PROC)) ||
		!OidIsValid(get_opfamily_proc(spec->family, spec->target_type, spec->source_type, BTORDER_PROC)))
		return &incomparable;

	/*
	 * Local times and instants sort differently around a clock change.  Only
	 * dates keep their order when they are read as instants.
	 */
	if (spec->target_type != spec->source_type &&
		op_volatile(equality) != PROVOLATILE_IMMUTABLE &&
		!(spec->target_type == TIMESTAMPTZOID && spec->source_type == DATEOID))
		return &incomparable;
	return NULL;
}

const Hazard *
link_hazard(const Link *link)
{
	static const Hazard early_nulls = {
		"an expression could fail on the NULLs that an outer join puts in place of a filtered row"
	};

	return early_nulls_may_fail(link) ? &early_nulls : type_hazard(link);
}

static bool
is_leakproof(const Link *link, Expr *key)
{
	return !contain_leaked_vars((Node *) key) &&
		get_func_leakproof(get_opcode(key_operator(&link->spec, BTEqualStrategyNumber)));
}

static const Hazard *
member_hazard(const Link *link, PlannerInfo *root, RelOptInfo *rel, Expr *key)
{
	static const Hazard volatile_scan = {
		"the scan calls a volatile function, which must see every row",
		"If the function has no side effects, declare it STABLE or IMMUTABLE."
	};
	static const Hazard may_raise = {
		"the join key is an expression that could fail on a row that the query discards",
		"Join on a column, or on the partition key's own expression."
	};
	static const Hazard may_leak = {
		"the join's operator is not leakproof, and the rows are behind a security barrier"
	};
	static const Hazard leader_only = {
		"the join key is an expression that a parallel worker could not compute",
		"Join on a column."
	};
	RangeTblEntry *rte = root->simple_rte_array[rel->relid];
	const Hazard *hazard = NULL;

	if (contain_volatile_functions((Node *) rel->baserestrictinfo) ||
		contain_volatile_functions((Node *) rel->reltarget->exprs) ||
		contain_volatile_functions((Node *) key))
		return &volatile_scan;
	if ((rte->securityQuals != NIL || rte->security_barrier || has_merged_policy(root, rel)) &&
		!is_leakproof(link, key))
		return &may_leak;
	if (contain_subplans((Node *) key) ||
		(expr_may_raise((Node *) key) && partition_column(rel, key) < 0))
		return &may_raise;

	/* Core lets workers scan a rel whatever its join clauses hold. */
	if (root->glob->parallelModeOK && !is_parallel_safe(root, (Node *) key))
		return &leader_only;

	/* The arms of a UNION ALL each have their own expression for the key. */
	if (rte->inh && rte->rtekind == RTE_SUBQUERY)
		foreach_node(RelOptInfo, arm, child_rels(root, rel))
			if (hazard == NULL)
				hazard = member_hazard(link, root, arm, translate_down(root, key, rel, arm));
	return hazard;
}

/* Whether the key may be tested on the target's rows, ahead of all else. */
const Hazard *
key_hazard(const Link *link, Input *target, Expr *key)
{
	return member_hazard(link, target->level->root, target->rel, key);
}
