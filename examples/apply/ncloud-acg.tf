# Fills Naver Cloud access control groups with the rules that the ncloud-acg exporter wrote.
# Put it in a root module that sets up the ncloud provider, beside a copy of acg.auto.tfvars.json.

variable "crawlgate_acg_rules" {
  type = list(list(map(string)))
}

variable "acg_numbers" {
  description = "Groups that hold nothing but these rules, one for each group in acg.json"
  type        = list(string)
}

data "ncloud_access_control_group" "crawlers" {
  count = length(var.crawlgate_acg_rules)
  id    = var.acg_numbers[count.index]
}

resource "ncloud_access_control_group_rule" "crawlers" {
  count                   = length(var.crawlgate_acg_rules)
  access_control_group_no = var.acg_numbers[count.index]

  dynamic "inbound" {
    for_each = var.crawlgate_acg_rules[count.index]
    content {
      protocol   = inbound.value.protocol
      ip_block   = inbound.value.ip_block
      port_range = inbound.value.port_range
    }
  }

  lifecycle {
    precondition {
      condition     = data.ncloud_access_control_group.crawlers[count.index].is_default == false
      error_message = "ACG ${var.acg_numbers[count.index]} is its VPC's default group, and the provider would remove all its rules. Create another group."
    }
    precondition {
      condition     = length(distinct(var.acg_numbers)) == length(var.acg_numbers)
      error_message = "acg_numbers names a group twice, and one set of rules would overwrite the other."
    }
  }
}
