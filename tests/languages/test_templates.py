from progsmith.languages.templates import find_templates, mask, match


def test_the_longest_names_are_masked_in_order():
    assert mask("Is red less than Dark Red?", ["Dark Red", "Red"]) == "Is X less than Y?"
    assert mask("Is Teal the maximum?", ["Red"]) is None


def test_a_template_from_a_misread_name_is_left_out():
    masked = ["Is Dark X the maximum?", *["Is X the maximum?"] * 2, "Is X the minimum?"]
    assert find_templates(masked) == ["Is X the maximum?", "Is X the minimum?"]


def test_a_template_gives_the_whole_phrase_in_each_blank():
    templates = ["Is X less than Y?", "Is X the maximum?"]
    found = match("is  Guinea-Bissau LESS than Dark Red", templates)
    assert found == ("Is X less than Y?", ("Guinea-Bissau", "Dark Red"))
    assert match("Is Red the biggest?", templates) is None
